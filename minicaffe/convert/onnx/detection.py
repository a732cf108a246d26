"""Converters of the layers that detectors end with."""

import numpy as np

from minicaffe.convert.onnx.graph import FLOAT, INT64, LOWEST, Operand, Site, converts
from minicaffe.proto.caffe_pb2 import PriorBoxParameter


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
    scores = site.op("Gather", site.op("Transpose", scores, perm=[0, 2, 1]), labels, axis=1)
    scores, places = site.ops(2, "TopK", scores, [ranks])  # images x labels x ranks
    boxes = _boxes_at(site, places, labels)
    kept = _survivors(site, boxes, scores, len(labels), ranks)

    zeros = site.zeros_like(scores)
    images = site.reshape(site.positions(scores, 0), -1, 1, 1)
    columns = [site.op("Add", zeros, images), site.op("Add", zeros, np.c_[labels] * 1.0), scores]
    rows = [*(site.reshape(column, -1, 1) for column in columns), site.reshape(boxes, -1, 4)]

    # A batch with no detection gets a row for each image.
    images = site.reshape(images, -1, 1)
    blank_rows = site.op("Pad", images, [0, 0, 0, 6], -1.0)
    nothing = site.op("Sub", 1.0, site.op("ReduceMax", kept, keepdims=0))
    blanks_kept = site.op("Add", site.reshape(site.zeros_like(images), -1), nothing)

    table = site.op("Concat", site.op("Concat", *rows, axis=1), blank_rows, axis=0)
    chosen = site.op("NonZero", site.op("Concat", kept, blanks_kept, axis=0))
    return [site.reshape(site.op("Gather", table, chosen), 1, 1, -1, 7)]


def _boxes_at(site: Site, places: str, labels: list[int]) -> str:
    """Return the decoded boxes of these priors, as images x labels x ranks x 4."""
    layer, count = site.layer, site.layer.prior_count
    sets = 1 if layer.shares_location else layer.classes
    own_set = np.c_[labels] * (sets > 1)
    starts = site.op("Cast", site.reshape(site.positions(places, 0), -1, 1, 1), to=INT64)
    priors_so_far = site.op("Add", site.op("Mul", starts, count), places)
    flat = site.op("Add", site.op("Mul", priors_so_far, sets), own_set)
    offsets = site.op("Gather", site.reshape(site.x, -1, 4), flat)

    table = site.reshape(site.slice(site.bottom[2], 0, 0, 1), -1, count, 4)
    corners = site.op("Gather", site.op("Gather", table, 0), places)
    if layer.uses_variances:
        offsets = site.op("Mul", offsets, site.op("Gather", site.op("Gather", table, 1), places))
    low, high = site.ops(2, "Split", _with_far_edges(site, corners), axis=3)
    sizes = site.op("Sub", high, low)
    if layer.code_type == PriorBoxParameter.CENTER_SIZE:
        shift, growth = site.ops(2, "Split", offsets, axis=3)
        centres = site.op("Add", low, site.op("Mul", site.op("Add", shift, 0.5), sizes))
        halves = site.op("Mul", site.op("Exp", growth), site.op("Mul", sizes, 0.5))
        sides = site.op("Sub", centres, halves), site.op("Add", centres, halves)
        boxes = site.op("Concat", *sides, axis=3)
    else:
        if layer.code_type == PriorBoxParameter.CORNER_SIZE:
            offsets = site.op("Mul", offsets, site.op("Concat", sizes, sizes, axis=3))
        boxes = site.op("Add", corners, offsets)
    return site.clip(boxes, 0.0, layer.bounds) if layer.clips else boxes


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
    limits = [ranks], [min(layer.nms_threshold, 1.0)], [max(layer.confidence_threshold, LOWEST)]
    taken = site.op("NonMaxSuppression", boxes, site.reshape(scores, -1, 1, ranks), *limits)
    flat = site.op("ReduceSum", site.op("Mul", taken, [ranks, 0, 1]), [1], keepdims=0)
    kept = _marked(site, site.reshape(scores, -1), flat, axis=0)
    if layer.keep_top_k is None or layer.keep_top_k >= labels * ranks:
        return kept
    scores, marks = (site.reshape(x, -1, labels * ranks) for x in (scores, kept))
    rivals = site.op("Where", site.op("Greater", marks, 0.0), scores, LOWEST)
    best = _marked(site, scores, site.ops(2, "TopK", rivals, [layer.keep_top_k])[1], axis=1)
    return site.op("Mul", kept, site.reshape(best, -1))


def _marked(site: Site, like: str, places: str, axis: int) -> str:
    ones = site.op("Cast", site.op("Equal", places, places), to=FLOAT)
    return site.op("ScatterElements", site.zeros_like(like), places, ones, axis=axis)
