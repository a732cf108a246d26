"""Converters of the layers that single-shot detectors end with."""

import math

import numpy as np

from minicaffe.convert.onnx.graph import FLOAT, INT64, LOWEST, Operand, Site, Tensor, converts
from minicaffe.layers.forks.detection.detection_output import BOX, POLYGON, POLYGON_CORNERS
from minicaffe.layers.forks.detection.yolo import YoloOutput
from minicaffe.proto.detection_pb2 import PriorBoxParameter


@converts("PriorBox")
def prior_box(site: Site) -> list[Operand]:
    return [site.layer.priors().read()]


@converts("DetectionOutput")
def detection_output(site: Site) -> list[Operand]:
    """Lay out a row for each image, class and rank, mark those that survive, and take them."""
    layer = site.layer
    if isinstance(layer, YoloOutput):
        return list(yolo_output(site))
    site.require(layer.eta == 1, "with an eta below 1, which ONNX's suppression lacks")
    labels = [label for label in range(layer.classes) if label != layer.background]
    ranks = min(layer.prior_count, layer.prior_count if layer.top_k is None else layer.top_k)
    site.require(labels and ranks and layer.keep_top_k != 0, "when it can detect nothing")

    scores = site.reshape(site.bottom[1], 0, layer.prior_count, layer.classes)
    if layer.refine_bottoms:
        objectness = site.slice(site.reshape(site.bottom[3], 0, layer.prior_count, 2), 2, 1)
        scores = site.op("Where", site.op("Less", objectness, layer.least_objectness), 0.0, scores)
    scores = site.op("Gather", site.op("Transpose", scores, perm=[0, 2, 1]), labels, axis=1)
    scores, places = site.ops(2, "TopK", scores, [ranks])  # images x labels x ranks
    boxes, *outline = _decoded_at(site, places, labels)
    kept = _survivors(site, boxes, scores, len(labels), ranks)
    names = site.op("Add", site.zeros_like(scores), np.c_[labels] * 1.0)
    columns = [site.op("Unsqueeze", column, [3]) for column in (names, scores)]
    return [_kept_rows(site, site.op("Concat", *columns, boxes, *outline, axis=3), kept)]


def _kept_rows(site: Site, rows: str, kept: str) -> str:
    """Return the top, from each image's rows less their first column, and flat marks of 0 or 1."""
    width = site.top[0].shape[3]
    images = site.reshape(site.positions(rows, 0), -1, 1)
    rows = site.reshape(rows, 0, -1, width - 1)
    numbers = site.op(
        "Add", site.zeros_like(site.slice(rows, 2, 0, 1)), site.reshape(images, -1, 1, 1)
    )
    rows = site.reshape(site.op("Concat", numbers, rows, axis=2), -1, width)

    # A batch with no detection gets a row for each image.
    blank_rows = site.op("Pad", images, [0, 0, 0, width - 1], -1.0)
    nothing = site.op("Sub", 1.0, site.op("ReduceMax", kept, keepdims=0))
    blanks_kept = site.op("Add", site.reshape(site.zeros_like(images), -1), nothing)

    table = site.op("Concat", rows, blank_rows, axis=0)
    chosen = site.op("NonZero", site.op("Concat", kept, blanks_kept, axis=0))
    return site.reshape(site.op("Gather", table, chosen), 1, 1, -1, width)


def _decoded_at(site: Site, places: str, labels: list[int]) -> list[str]:
    """Return these priors' boxes, and any further columns, as images x labels x ranks x values."""
    layer, count = site.layer, site.layer.prior_count
    own_set = np.c_[labels] * (layer.sets > 1)
    starts = site.op("Cast", site.reshape(site.positions(places, 0), -1, 1, 1), to=INT64)
    priors_so_far = site.op("Add", site.op("Mul", starts, count), places)
    flat = site.op("Add", site.op("Mul", priors_so_far, layer.sets), own_set)
    offsets = site.op("Gather", site.reshape(site.x, -1, layer.offset_count), flat)

    table = site.reshape(site.slice(site.bottom[2], 0, 0, 1), -1, count, 4)
    priors, variances = (site.op("Gather", site.op("Gather", table, row), places) for row in (0, 1))
    if layer.refine_bottoms == 2:
        first_offsets = site.op("Gather", site.reshape(site.bottom[4], -1, 4), flat)
        priors = _decoded(site, first_offsets, priors, variances)
    boxes = _decoded(site, site.slice(offsets, 3, 0, 4), priors, variances)
    boxes = site.clip(boxes, 0.0, layer.bounds) if layer.clips else boxes
    if layer.offset_count == BOX:
        return [boxes]
    return [boxes, *_outline(site, site.slice(offsets, 3, 4), priors, variances)]


def _decoded(site: Site, offsets: str, priors: str, variances: str) -> str:
    layer = site.layer
    offsets = site.op("Mul", offsets, variances) if layer.uses_variances else offsets
    low, high = site.ops(2, "Split", _with_far_edges(site, priors), axis=3)
    sizes = site.op("Sub", high, low)
    if layer.code_type == PriorBoxParameter.CENTER_SIZE:
        shift, growth = site.ops(2, "Split", offsets, axis=3)
        centres = site.op("Add", low, site.op("Mul", site.op("Add", shift, 0.5), sizes))
        return _corners(site, centres, site.op("Mul", site.op("Exp", growth), sizes))
    if layer.code_type == PriorBoxParameter.CORNER_SIZE:
        offsets = site.op("Mul", offsets, site.op("Concat", sizes, sizes, axis=3))
    return site.op("Add", priors, offsets)


def _corners(site: Site, centres: str, sizes: str) -> str:
    halves = site.op("Mul", sizes, 0.5)
    sides = site.op("Sub", centres, halves), site.op("Add", centres, halves)
    return site.op("Concat", *sides, axis=-1)


def _outline(site: Site, offsets: str, priors: str, variances: str) -> list[str]:
    def pick(values: str, *columns: int) -> str:
        return site.op("Gather", values, columns, axis=3)

    low, high = site.ops(2, "Split", priors, axis=3)
    sizes = site.op("Sub", high, low)
    steps = site.op("Mul", sizes, pick(variances, 0, 1))
    if site.layer.offset_count == POLYGON:
        moves = site.op("Mul", offsets, pick(steps, *(0, 1) * 4))
        return [site.op("Add", pick(priors, *POLYGON_CORNERS), moves)]
    centres = site.op("Mul", site.op("Add", low, high), 0.5)
    moves = site.op("Mul", pick(offsets, 0, 1, 2, 3), pick(steps, 0, 1, 0, 1))
    growth = site.op("Exp", site.op("Mul", pick(offsets, 4), pick(variances, 3)))
    return [
        site.op("Add", pick(centres, 0, 1, 0, 1), moves),
        site.op("Mul", pick(sizes, 1), growth),
    ]


def _with_far_edges(site: Site, boxes: str) -> str:
    edges = site.layer.far_edges
    return site.op("Add", boxes, edges) if edges.any() else boxes


def _survivors(site: Site, boxes: str, scores: str, labels: int, ranks: int) -> str:
    """Return, flat, 1 for each box that suppression and `keep_top_k` leave, and 0 for the rest."""
    layer = site.layer
    boxes = site.reshape(_with_far_edges(site, boxes), -1, ranks, 4)
    # Caffe gives a box with its corners swapped no area, where ONNX would swap them back.
    low, high = site.ops(2, "Split", boxes, axis=2)
    boxes = site.op("Concat", low, site.op("Max", low, high), axis=2)
    limits = layer.nms_threshold, layer.confidence_threshold
    kept = _unsuppressed(site, boxes, scores, ranks, *limits)
    if layer.keep_top_k is None or layer.keep_top_k >= labels * ranks:
        return kept
    scores, marks = (site.reshape(x, -1, labels * ranks) for x in (scores, kept))
    rivals = site.op("Where", site.op("Greater", marks, 0.0), scores, LOWEST)
    best = _marked(site, scores, site.ops(2, "TopK", rivals, [layer.keep_top_k])[1], axis=1)
    return site.op("Mul", kept, site.reshape(best, -1))


def _unsuppressed(
    site: Site, boxes: str, scores: str, ranks: int, most_overlap: float, score_floor: float
) -> str:
    """Return flat marks for the boxes that are left in each run of `ranks`."""
    count = ranks if most_overlap >= 0 else 1
    limits = [count], [min(max(most_overlap, 0.0), 1.0)], [max(score_floor, LOWEST)]
    taken = site.op("NonMaxSuppression", boxes, site.reshape(scores, -1, 1, ranks), *limits)
    flat = site.op("ReduceSum", site.op("Mul", taken, [ranks, 0, 1]), [1], keepdims=0)
    return _marked(site, site.reshape(scores, -1), flat, axis=0)


def _marked(site: Site, like: str, places: str, axis: int) -> str:
    ones = site.op("Cast", site.op("Equal", places, places), to=FLOAT)
    return site.op("ScatterElements", site.zeros_like(like), places, ones, axis=axis)


@converts("YoloDetectionOutput", "Yolov3DetectionOutput")
def yolo_output(site: Site) -> list[Operand]:
    """Lay out a row for each box's best class, which would suppress its others."""
    layer = site.layer
    site.require(layer.has_softmax or layer.most_overlap < 1, "with an nms_threshold above 1")
    count = layer.box_count * sum(math.prod(x.sizes(2)) for x in site.bottom)
    site.require(count, "when it can detect nothing")
    maps = [_yolo_boxes(site, x, anchors) for x, anchors in zip(site.bottom, layer.anchors)]
    rows, floor = site.op("Concat", *maps, axis=1), float(layer.score_floor)
    scores = site.op("Gather", rows, 1, axis=2)
    if layer.is_gklz:  # it suppresses in the order of the cells, so that stands in for the scores
        passes = site.op("Greater", scores, floor)
        scores, floor = site.op("Where", passes, np.arange(count, 0.0, -1), 0.0), 0.5
    else:
        scores, order = site.ops(2, "TopK", scores, [count])
        rows = site.op("GatherND", rows, site.op("Unsqueeze", order, [2]), batch_dims=1)
    corners = _corners(site, site.slice(rows, 2, 2, 4), site.slice(rows, 2, 4))
    if layer.is_gklz:
        corners = site.clip(corners, 0.0, 1.0)
    else:
        named = site.op("Add", site.slice(rows, 2, 0, 2), [1.0, 0.0])
        rows = site.op("Concat", named, corners, axis=2)
    kept = _unsuppressed(site, corners, scores, count, layer.most_overlap, floor)
    return [_kept_rows(site, rows, kept)]


def _yolo_boxes(site: Site, x: Tensor, anchors: np.ndarray) -> str:
    """Return images x boxes x (class, score, centre x, centre y, width, height), cell by cell."""
    layer, (channels, height, width) = site.layer, x.sizes(1)
    cells = site.op("Transpose", x, perm=[0, 2, 3, 1])
    fields = site.reshape(cells, 0, height * width, layer.box_count, channels // layer.box_count)

    def squashed(*columns: int) -> str:
        return site.op("Sigmoid", site.op("Gather", fields, columns, axis=3))

    step, logits = layer.offset_fields // 4, site.slice(fields, 3, layer.offset_fields + 1)
    labels = site.op("Cast", site.op("ArgMax", logits, axis=3), to=FLOAT)
    shares = site.op("Softmax", logits, axis=3) if layer.has_softmax else site.op("Sigmoid", logits)
    scores = site.op("Mul", squashed(layer.offset_fields), site.op("ReduceMax", shares, axes=[3]))
    if step == 2:
        doubts = site.op("ReduceMean", squashed(1, 3, 5, 7), axes=[3])
        scores = site.op("Mul", scores, site.op("Sub", 1.0, doubts))
    grid = np.array([width, height], float)
    places = np.indices((height, width), float)[::-1].reshape(2, -1).T[:, None]
    centres = site.op("Div", site.op("Add", squashed(0, step), places), grid)
    growth = site.op("Exp", site.op("Gather", fields, [2 * step, 3 * step], axis=3))
    sizes = site.op("Mul", growth, anchors / grid)
    return site.reshape(site.op("Concat", labels, scores, centres, sizes, axis=3), 0, -1, 6)
