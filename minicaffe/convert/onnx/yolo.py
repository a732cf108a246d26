"""The converter of YOLO's last step."""

import math

import numpy as np

from minicaffe.convert.onnx.boxes import corners_of, kept_rows, unsuppressed
from minicaffe.convert.onnx.graph import FLOAT, Operand, Site, Tensor, converts
from minicaffe.layers.forks.detection.boxes import cells


@converts("YoloDetectionOutput", "Yolov3DetectionOutput", "GklzOutput")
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
    sides = corners_of(site, site.slice(rows, 2, 2, 4), site.slice(rows, 2, 4))
    corners = site.op("Concat", *sides, axis=2)
    if layer.is_gklz:
        corners = site.clip(corners, 0.0, 1.0)
    else:
        named = site.op("Add", site.slice(rows, 2, 0, 2), [1.0, 0.0])
        rows = site.op("Concat", named, corners, axis=2)
    kept = unsuppressed(site, corners, scores, count, layer.most_overlap, floor)
    return [kept_rows(site, rows, kept)]


def _yolo_boxes(site: Site, x: Tensor, anchors: np.ndarray) -> str:
    """Return images x boxes x (class, score, centre x, centre y, width, height), cell by cell."""
    layer, (channels, height, width) = site.layer, x.sizes(1)
    by_cell = site.op("Transpose", x, perm=[0, 2, 3, 1])
    fields = site.reshape(by_cell, 0, height * width, layer.box_count, channels // layer.box_count)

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
    places = cells(height, width).reshape(-1, 1, 2).astype(float)
    centres = site.op("Div", site.op("Add", squashed(0, step), places), grid)
    growth = site.op("Exp", site.op("Gather", fields, [2 * step, 3 * step], axis=3))
    sizes = site.op("Mul", growth, anchors / grid)
    return site.reshape(site.op("Concat", labels, scores, centres, sizes, axis=3), 0, -1, 6)
