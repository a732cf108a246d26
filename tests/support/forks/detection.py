"""SSD's relatives and YOLO, one box at a time."""

import itertools
import math

import numpy as np

from tests.support.boxes import overlap, ssd_inputs, suppressed
from tests.support.layer_cases import Case
from tests.support.nets import normal
from tests.support.reference.table import reference


def case(kind, block, fields, bottoms):
    return Case(kind, f"{block}_param {{ {fields} }}", list(bottoms), true_gradient=False)


def priors(fields):
    return case("PriorBox", "prior_box", fields, [np.zeros((1, 1, 2, 3)), np.zeros((1, 3, 64, 90))])


def ssd(fields, bottoms):
    return case("DetectionOutput", "detection_output", f"num_classes: 4 {fields}", bottoms)


def few(**options):
    return ssd_inputs(priors=40, **options)


def yolo3(fields, bottoms):
    fields = f"num_classes: 3 num_box: 2 biases: [10, 14, 23, 27, 37, 58, 81, 82] {fields}"
    return case("Yolov3DetectionOutput", "yolov3_detection_output", fields, bottoms)


def yolo2(fields, bottoms, kind="YoloDetectionOutput", block="yolo_detection_output"):
    return case(kind, block, f"num_classes: 3 num_box: 2 biases: [1, 2, 3, 1.5] {fields}", bottoms)


def gklz(fields, bottoms):
    return yolo2(fields, bottoms, "DetectionOutput", "detection_output")


CENTRED = "code_type: CENTER_SIZE confidence_threshold: 0.3"
OBJECTNESS = np.random.default_rng(1).random((2, 80), np.float32)
COARSE, FINE = normal(2, 16, 2, 3), normal(2, 16, 4, 5)
ONE_SCALE = "mask_group_num: 1 mask: [3, 1] anchors_scale: 32"
TWO_SCALES = "mask: [2, 3, 0, 1] anchors_scale: [32, 16]"
CASES = [
    priors("min_size: [10.9, 32] max_size: [40.5, 50] aspect_ratio: 2 variance: [1, 2, 3, 4]"),
    priors("min_size: 30.5 max_size: 60.5 aspect_ratio: [2, 3] flip: false dialect: TEXTBOXES"),
    priors("min_size: [32, 64, 128] step: 32 dialect: FACEBOXES"),
    priors("min_size: 64 max_size: 99 aspect_ratio: 2 clip: true dialect: FACEBOXES"),
    priors("min_size: 30.5 aspect_ratio: 2 step: 20 offset: 0.25 denser_prior_boxes: true"),
    ssd(f"{CENTRED} keep_top_k: 20", few()),
    ssd(f"{CENTRED} keep_top_k: 20", few(offsets=12)),
    ssd(f"{CENTRED} use_polygon: false share_location: false", few(offsets=9, shared=False)),
    ssd("code_type: CENTER_SIZE use_polygon: true confidence_threshold: 1", few(offsets=12)),
    ssd(f"{CENTRED} objectness_score: 0.4", [*few(), OBJECTNESS, normal(2, 160, seed=1)]),
    ssd("code_type: CORNER_SIZE confidence_threshold: 0.1", [*few(), OBJECTNESS / 40]),
    yolo3(f"{TWO_SCALES} confidence_threshold: 0.3", [COARSE, FINE]),
    yolo3(f"{ONE_SCALE} gaussian_box: true nms_threshold: 0.2", [normal(2, 24, 3, 4)]),
    yolo3(f"{ONE_SCALE} confidence_threshold: 1", [COARSE]),
    yolo2("confidence_threshold: 0.2 nms_threshold: 0.3", [COARSE, FINE]),
    yolo2("nms_threshold: 0", [FINE]),
    gklz("nms_threshold: 0.3", [FINE - 3]),
    gklz("confidence_threshold: 0.3", [COARSE, FINE]),
]


def cell_boxes(options, dialect):
    """Yield a shift in pixels, a width and a height for each box of a cell."""
    whole = float if dialect == "TEXTBOXES" else int
    for index, side in enumerate(map(whole, options.min_size)):
        if dialect == "FACEBOXES":
            shifts = {32: range(-16, 16, 8), 64: range(-16, 16, 16)}.get(side, [0])
            yield from ((x, y, side - 1, side - 1) for y, x in itertools.product(shifts, shifts))
        else:
            yield 0, 0, side, side
        if options.max_size:
            yield 0, 0, *[math.sqrt(side * whole(options.max_size[index]))] * 2
        for ratio in options.aspect_ratio:
            for r in [ratio, 1 / ratio][: 1 + options.flip]:
                yield 0, 0, side * r**0.5, side / r**0.5


@reference("PriorBox")
def prior_box(layer, bottoms, params):
    options = layer.prior_box_param
    dialect = options.Dialect.Name(options.dialect)
    (rows, columns), (height, width) = (blob.shape[2:] for blob in bottoms)
    downs = [options.offset, 1][: 1 + (dialect == "TEXTBOXES" or options.denser_prior_boxes)]
    boxes = []
    for row, column in np.ndindex(rows, columns):
        for (dx, dy, w, h), down in itertools.product(cell_boxes(options, dialect), downs):
            x = (column + options.offset) * (options.step or width / columns) + dx
            y = (row + down) * (options.step or height / rows) + dy
            boxes += [(x - w / 2) / width, (y - h / 2) / height]
            boxes += [(x + w / 2) / width, (y + h / 2) / height]
    clips = options.clip if options.HasField("clip") else dialect == "TEXTBOXES"
    variances = np.resize(options.variance or 0.1, len(boxes))
    return [np.array([[np.clip(boxes, 0, 1) if clips else boxes, variances]])], None


def decoded(options, d, prior, variance):
    d = d if options.variance_encoded_in_target else d * variance
    size = prior[2:] - prior[:2]
    centre, half = prior[:2] + size / 2 + d[:2] * size, size * np.exp(d[2:]) / 2
    box = [prior + d, np.r_[centre - half, centre + half], prior + d * np.r_[size, size]]
    return box[options.code_type - 1]


def outline(d, prior, v):
    x1, y1, x2, y2 = prior
    w, h, centre = x2 - x1, y2 - y1, ((x1 + x2) / 2, (y1 + y2) / 2)
    points = {0: [], 5: [centre] * 2, 8: [(x1, y1), (x2, y1), (x2, y2), (x1, y2)]}[len(d)]
    values = []
    for index, (x, y) in enumerate(points):
        values += [x + v[0] * d[2 * index] * w, y + v[1] * d[2 * index + 1] * h]
    return [*values, h * math.exp(v[3] * d[4])] if len(d) == 5 else values


def as_top(rows, images, width=7):
    return [np.array([[rows or [[n] + [-1] * (width - 1) for n in range(images)]]])], None


@reference("DetectionOutput")
def detection_output(layer, bottoms, params):
    options = layer.detection_output_param
    if options.biases:
        return gklz_output(options, bottoms)
    offsets, scores, (priors, variances) = bottoms[0], bottoms[1], bottoms[2].reshape(2, -1, 4)
    nms, rows = options.nms_param, []
    shape = len(scores), len(priors), 1 if options.share_location else options.num_classes, -1
    offsets, scores = offsets.reshape(shape), scores.reshape(*shape[:2], -1).copy()
    if len(bottoms) > 3:
        scores[bottoms[3][:, 1::2] < options.objectness_score] = np.eye(options.num_classes)[0]
    for image, table in enumerate(scores):
        found = []
        for label in set(range(options.num_classes)) - {options.background_label_id}:
            candidates = []
            for i in np.argsort(-table[:, label], kind="stable")[: nms.top_k or None]:
                own, prior, v = (image, i, label % shape[2]), priors[i], variances[i]
                if len(bottoms) == 5:
                    prior = decoded(options, bottoms[4].reshape(shape)[own], prior, v)
                box = decoded(options, offsets[own][:4], prior, v)
                box = (box.clip(0, 1) if options.clip else box).tolist()
                if table[i, label] > options.confidence_threshold:
                    row = image, label, table[i, label], *box, *outline(offsets[own][4:], prior, v)
                    candidates.append((row, box))
            found += [row for row, _ in suppressed(candidates, nms.nms_threshold, eta=nms.eta)]
        found.sort(key=lambda row: -row[2])
        limit = options.keep_top_k if options.keep_top_k > 0 else None
        rows += sorted(found[:limit], key=lambda row: row[1])
    return as_top(rows, len(scores), 3 + offsets.shape[3])


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def yolo_boxes(values, anchors, gaussian=False):
    """Yield each box's chance of being an object, its classes' logits, its centre and its size."""
    height, width = values.shape[1:]
    for y, x, n in np.ndindex(height, width, len(anchors)):
        fields, certainty = np.split(values[:, y, x], len(anchors))[n], 1
        if gaussian:
            fields, certainty = np.delete(fields, [1, 3, 5, 7]), 1 - sigmoid(fields[1:8:2]).mean()
        tx, ty, tw, th, objectness = fields[:5]
        centre = (x + sigmoid(tx)) / width, (y + sigmoid(ty)) / height
        size = anchors[n][0] * math.exp(tw) / width, anchors[n][1] * math.exp(th) / height
        yield sigmoid(objectness) * certainty, fields[5:], (*centre, *size)


def corners(x, y, w, h):
    return x - w / 2, y - h / 2, x + w / 2, y + h / 2


def thinned(rows, box_of, threshold):
    kept = []
    for row in rows:
        if all(overlap(box_of(row), box_of(other), 0) < threshold for other in kept):
            kept.append(row)
    return kept


def yolo2_candidates(options, maps, threshold):
    anchors = np.reshape(options.biases, (-1, 2))[: options.num_box]
    for values in maps:
        for chance, logits, box in yolo_boxes(values, anchors):
            shares = np.exp(logits) / np.exp(logits).sum()
            if chance * shares.max() >= threshold:
                yield shares.argmax(), chance * shares.max(), *box


def yolo3_candidates(options, maps, threshold):
    masks = np.reshape(options.mask, (options.mask_group_num, -1))
    for values, mask, scale in zip(maps, masks, options.anchors_scale):
        anchors = np.reshape(options.biases, (-1, 2))[mask] / scale
        for chance, logits, box in yolo_boxes(values, anchors, options.gaussian_box):
            for label, score in enumerate(chance * sigmoid(logits)):
                if score > threshold:
                    yield label, score, *box


def yolo_top(options, bottoms, candidates):
    rows = []
    for image, maps in enumerate(zip(*bottoms)):
        found = sorted(candidates(options, maps, options.confidence_threshold), key=lambda r: -r[1])
        found = [(image, label + 1, score, *corners(*box)) for label, score, *box in found]
        rows += thinned(found, lambda row: row[3:], options.nms_threshold)
    return as_top(rows, len(bottoms[0]))


@reference("YoloDetectionOutput")
def yolo2_output(layer, bottoms, params):
    return yolo_top(layer.yolo_detection_output_param, bottoms, yolo2_candidates)


@reference("Yolov3DetectionOutput")
def yolo3_output(layer, bottoms, params):
    return yolo_top(layer.yolov3_detection_output_param, bottoms, yolo3_candidates)


def gklz_output(options, bottoms):
    rows = []
    for image, maps in enumerate(zip(*bottoms)):
        found = yolo2_candidates(options, maps, options.confidence_threshold or 0.01)
        found = thinned(found, lambda row: np.clip(corners(*row[2:]), 0, 1), options.nms_threshold)
        rows += [(image, *row) for row in found]
    return as_top(rows, len(bottoms[0]))
