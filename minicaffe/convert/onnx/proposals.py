"""Converters of the layers that make regions, move them and choose among them."""

import math

import numpy as np

from minicaffe.convert.onnx.boxes import moved
from minicaffe.convert.onnx.graph import FLOAT, Operand, Site, converts
from minicaffe.layers.forks.regions.cascade import NO_REGION


@converts("Proposal")
def proposal(site: Site) -> list[Operand]:
    layer, options, (height, width) = site.layer, site.layer.options, site.x.sizes(2)
    anchors, cells = len(layer.anchors), height * width
    scores, deltas = (
        site.op("Transpose", x, perm=[0, 2, 3, 1])
        for x in (site.slice(site.x, 1, anchors), site.bottom[1])
    )
    scores, deltas = site.reshape(scores, 0, -1), site.reshape(deltas, 0, cells, anchors, 4)
    info_width = math.prod(site.bottom[2].shape) // site.x.shape[0]
    info = site.reshape(site.bottom[2], -1, 1, info_width)
    far = site.op("Sub", site.op("Gather", info, [1, 0], axis=2), 1.0)
    low, high = (
        site.op("Relu", site.op("Min", site.reshape(corner, 0, -1, 2), far))
        for corner in moved(site, layer.centres(height, width), layer.anchors, deltas)
    )
    scales = site.op("Gather", info, layer.scale_columns(info_width), axis=2)
    is_large = _is_large(site, low, high, site.op("Mul", scales, float(options.min_size)))
    scores = site.op("Where", is_large, scores, -math.inf if layer.replaces_python else 0.0)
    limits = min(options.pre_nms_topn, cells * anchors), options.post_nms_topn
    rows = _best_rows(site, low, high, scores, *limits, options.nms_thresh)
    return [site.slice(rows, 1, 0, 5), site.as_top(site.slice(rows, 1, 5), -1)]


@converts("BoxGroupOutput")
def box_group_output(site: Site) -> list[Operand]:
    layer, options = site.layer, site.layer.options
    site.require(options.nms_type == "IOU", f"with the nms_type {options.nms_type}")
    site.require(  # the fork overlooks overlaps that are a pixel thin, and ONNX does not
        options.iou_thr * options.min_size >= 1, "with an iou_thr below 1 / min_size"
    )
    groups, total = [], 0
    for index, (probabilities, offsets) in enumerate(zip(site.bottom[::2], site.bottom[1::2])):
        height, width = offsets.sizes(2)
        centres, sizes = layer.anchors(index, height, width)
        count = len(sizes) * height * width
        moves = site.reshape(site.op("Transpose", offsets, perm=[0, 2, 3, 1]), -1, count, 4)
        moves = site.clip(site.affine(moves, layer.std, layer.mean), -layer.limits, layer.limits)
        centres, sizes = (array.reshape(-1, 2) for array in np.broadcast_arrays(centres, sizes))
        low, high = moved(site, centres, sizes, moves)
        far = np.array([width, height], float) * layer.groups[index].stride
        low, high = site.op("Relu", low), site.op("Min", site.op("Sub", high, 1.0), far)
        scores = site.op("Sub", 1.0, site.reshape(site.slice(probabilities, 1, 0, 1), -1, count))
        is_sure = site.op("GreaterOrEqual", scores, options.fg_thr)
        wanted = site.op("And", is_sure, _is_large(site, low, high, options.min_size))
        groups.append((low, high, site.op("Where", wanted, scores, -math.inf)))
        total += count
    low, high, scores = (site.op("Concat", *parts, axis=1) for parts in zip(*groups))
    limits = min(options.max_nms_num or total, total), options.max_post_nms_num or total
    rows = _best_rows(site, low, high, scores, *limits, options.iou_thr)
    tops: list[Operand] = []
    for blank in (NO_REGION, [0] * 6):
        filler = site.op("Slice", np.array([blank], float), [0], _one_if_empty(site, rows), [0])
        table = site.op("Concat", site.slice(rows, 1, 0, len(blank)), filler, axis=0)
        tops.append(site.op("Unsqueeze", table, [2, 3]))
    return tops


@converts("DecodeBBox")
def decode_bbox(site: Site) -> list[Operand]:
    site.require(not site.layer.training, "while it drops boxes, as in TRAIN")
    offsets, rois = (
        site.slice(site.reshape(site.x, -1, 8), 1, 4),
        site.reshape(site.bottom[1], -1, 5),
    )
    low, high = site.slice(rois, 1, 1, 3), site.slice(rois, 1, 3)
    centres = site.op("Mul", site.op("Add", low, high), 0.5)
    moves = site.affine(offsets, site.layer.std, site.layer.mean)
    low, high = moved(site, centres, _sizes(site, low, high), moves)
    columns = site.slice(rois, 1, 0, 1), site.op("Add", low, 0.5), site.op("Sub", high, 0.5)
    return [site.op("Unsqueeze", site.op("Concat", *columns, axis=1), [2, 3])]


@converts("ScaleRoute")
def scale_route(site: Site) -> list[Operand]:
    layer, rois = site.layer, site.reshape(site.x, -1, math.prod(site.x.sizes(1)))
    sizes = _sizes(site, site.slice(rois, 1, 1, 3), site.slice(rois, 1, 3, 5))
    scales = site.op("Sqrt", site.op("Relu", site.op("ReduceProd", sizes, axes=[1], keepdims=0)))
    bounds = site.op("GreaterOrEqual", scales, layer.low), site.op("Less", scales, layer.high)
    rows = site.reshape(site.op("NonZero", site.op("And", *bounds)), -1)
    distances = site.op("Abs", site.op("Log", site.op("Div", scales, float(layer.ideal))))
    count = site.op("Min", _one_if_empty(site, rows), site.op("Shape", scales))
    nearest = site.ops(2, "TopK", distances, count, largest=0)[1]
    rows = site.op("Concat", rows, nearest, axis=0)
    return [site.as_top(site.op("Gather", x, rows), index) for index, x in enumerate(site.bottom)]


def _sizes(site: Site, low: str, high: str) -> str:
    return site.op("Add", site.op("Sub", high, low), 1.0)


def _is_large(site: Site, low: str, high: str, least: Operand) -> str:
    enough = site.op("GreaterOrEqual", _sizes(site, low, high), least)
    return site.op("And", *(site.op("Gather", enough, side, axis=2) for side in (0, 1)))


def _one_if_empty(site: Site, x: str) -> str:
    return site.op("Sub", 1, site.op("Min", site.slice(site.op("Shape", x), 0, 0, 1), 1))


def _best_rows(
    site: Site, low: str, high: str, scores: str, before: int, after: int, threshold: float
) -> str:
    """Suppress among each image's best boxes, and return rows of (image, x1, y1, x2, y2, score).

    A box whose score is minus infinity is left out.
    """
    site.require(before and threshold >= 0, "when it can propose nothing")
    scores, places = site.ops(2, "TopK", scores, [before])
    corners = site.op("Concat", low, high, axis=2)
    corners = site.op("GatherND", corners, site.op("Unsqueeze", places, [2]), batch_dims=1)
    # Ranks stand in for the scores, so that the earlier of two equals wins in every runtime.
    ranks = site.op("Where", site.op("Greater", scores, -math.inf), np.arange(before, 0.0, -1), 0.0)
    whole_pixels = site.op("Add", corners, [0.0, 0.0, 1.0, 1.0])
    limits = [after], [min(threshold, 1.0)], [0.5]
    taken = site.op("NonMaxSuppression", whole_pixels, site.op("Unsqueeze", ranks, [1]), *limits)
    table = site.op("Concat", corners, site.op("Unsqueeze", scores, [2]), axis=2)
    images, kept = (site.op("Gather", taken, column, axis=1) for column in (0, 2))
    flat = site.op("Add", site.op("Mul", images, before), kept)
    images = site.op("Cast", site.op("Unsqueeze", images, [1]), to=FLOAT)
    return site.op("Concat", images, site.op("Gather", site.reshape(table, -1, 5), flat), axis=1)
