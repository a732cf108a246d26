"""Converters of the layers that SSD and its relatives end with."""

import numpy as np

from minicaffe.convert.onnx.boxes import kept_rows, marked, moved, unsuppressed
from minicaffe.convert.onnx.graph import INT64, LOWEST, Operand, Site, converts
from minicaffe.layers.forks.detection.detection_output import BOX, POLYGON, POLYGON_CORNERS
from minicaffe.proto.detection_pb2 import PriorBoxParameter


@converts("PriorBox")
def prior_box(site: Site) -> list[Operand]:
    return [site.layer.priors().read()]


@converts("DetectionOutput")
def detection_output(site: Site) -> list[Operand]:
    """Lay out a row for each image, class and rank, mark those that survive, and take them."""
    layer = site.layer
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
    return [kept_rows(site, site.op("Concat", *columns, boxes, *outline, axis=3), kept)]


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
        centres = site.op("Mul", site.op("Add", low, high), 0.5)
        return site.op("Concat", *moved(site, centres, sizes, offsets), axis=3)
    if layer.code_type == PriorBoxParameter.CORNER_SIZE:
        offsets = site.op("Mul", offsets, site.op("Concat", sizes, sizes, axis=3))
    return site.op("Add", priors, offsets)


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
    kept = unsuppressed(site, boxes, scores, ranks, *limits)
    if layer.keep_top_k is None or layer.keep_top_k >= labels * ranks:
        return kept
    scores, marks = (site.reshape(x, -1, labels * ranks) for x in (scores, kept))
    rivals = site.op("Where", site.op("Greater", marks, 0.0), scores, LOWEST)
    best = marked(site, scores, site.ops(2, "TopK", rivals, [layer.keep_top_k])[1], axis=1)
    return site.op("Mul", kept, site.reshape(best, -1))
