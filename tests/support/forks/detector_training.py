"""SSD's loss and its scoring: small uses, and references that take one prior at a time."""

import math

import numpy as np

from minicaffe.proto.caffe_pb2 import LossParameter
from minicaffe.proto.detection_pb2 import PriorBoxParameter as Codes
from minicaffe.proto.detector_training_pb2 import MultiBoxLossParameter as Options
from tests.support.boxes import overlap, ssd_inputs, suppressed
from tests.support.layer_cases import Case
from tests.support.nets import normal
from tests.support.reference.table import reference

# Image 1 has no box, and the last two boxes want the same prior.
BOXES = [
    [0, 1, 0, 0.1, 0.15, 0.5, 0.6, 0],
    [0, 2, 0, 0.55, 0.4, 0.9, 0.8, 1],
    [0, 2, 1, 0.7, 0.1, 0.73, 0.14, 0],
    [2, 2, 0, 0.3, 0.3, 0.7, 0.75, 0],
    [2, 1, 0, 0.31, 0.3, 0.7, 0.74, 0],
]
NO_BOXES = [[-1] * 8]
DETECTIONS = [
    [2, 1, 0.3, 0.3, 0.3, 0.7, 0.7],
    [0, 1, 0.4, 0.1, 0.15, 0.5, 0.6],
    [0, 1, 0.9, 0.12, 0.15, 0.5, 0.55],
    [0, 2, 0.8, 0.55, 0.4, 0.9, 0.75],
    [0, 2, 0.7, 0.1, 0.15, 0.5, 0.6],
    [1, 2, 0.6, 0.55, 0.4, 0.9, 0.8],
    [2, 2, 0.5, 0.5, 0.3, 0.9, 0.75],
    [3, -1, -1, -1, -1, -1, -1],
]


def blob_of(rows):
    return np.array(rows, np.float32)[None, None]


def multibox(options, more="", kind="MultiBoxLoss", rows=BOXES, classes=3, **flags):
    offsets, _, priors = ssd_inputs(3, 40, classes, "share_location: false" not in options)
    bottoms = [offsets / 2, normal(3, 40 * classes), priors, blob_of(rows)]
    block = f"multibox_loss_param {{ num_classes: {classes} {options} }} {more}"
    return Case(kind, block, bottoms, **flags)


def evaluation(options, detections=DETECTIONS, rows=BOXES):
    block = f"detection_evaluate_param {{ num_classes: 3 {options} }}"
    return Case("DetectionEvaluate", block, [blob_of(detections), blob_of(rows)], 1, False)


CENTRE, ALL = "code_type: CENTER_SIZE", "mining_type: NONE"
CASES = [
    multibox(CENTRE),
    multibox(f"{CENTRE} {ALL} conf_loss_type: LOGISTIC", "loss_param { normalization: FULL }"),
    multibox(CENTRE, "focal_loss_param { gamma: 1.5 }", "MultiBoxFocalLoss"),
    evaluation(""),
    evaluation("evaluate_difficult_gt: false overlap_threshold: 0.3"),
]


def code_of(box, prior, kind):
    sizes = prior[2:] - prior[:2]
    if kind == Codes.CENTER_SIZE:
        shift = (box[:2] + box[2:] - prior[:2] - prior[2:]) / 2
        return np.array([*(shift / sizes), *np.log((box[2:] - box[:2]) / sizes)])
    return (box - prior) / ([*sizes, *sizes] if kind == Codes.CORNER_SIZE else 1)


def box_of(code, prior, kind):
    sizes = prior[2:] - prior[:2]
    if kind == Codes.CENTER_SIZE:
        centre, half = (prior[:2] + prior[2:]) / 2 + code[:2] * sizes, np.exp(code[2:]) * sizes / 2
        return np.array([*(centre - half), *(centre + half)])
    return prior + code * ([*sizes, *sizes] if kind == Codes.CORNER_SIZE else 1)


def matched(candidates, rows, options):
    """Return the row of each matched prior, the ignored priors, and each prior's best overlap."""
    ignored = {p for p, box in enumerate(candidates) if min(box) < 0 or max(box) > 1}
    ignored = ignored if options.ignore_cross_boundary_bbox else set()
    table = [[overlap(box, row[3:7], 0) for row in rows] for box in candidates]
    pairs = [(-o, p, r) for p, line in enumerate(table) for r, o in enumerate(line) if o > 1e-6]
    pairs, found = sorted(pair for pair in pairs if pair[1] not in ignored), {}
    for _, p, r in pairs:
        if p not in found and r not in found.values():
            found[p] = r
    for minus, p, r in pairs if options.match_type == Options.PER_PREDICTION else ():
        if -minus >= options.overlap_threshold:
            found.setdefault(p, r)
    return {p: rows[r] for p, r in found.items()}, ignored, [max(line) for line in table]


def class_term(scores, target, options, focal=None):
    hot = (np.arange(len(scores)) == target).astype(float)
    if options.conf_loss_type == Options.LOGISTIC:
        return np.sum(np.log1p(np.exp(scores)) - scores * hot), 1 / (1 + np.exp(-scores)) - hot
    p = np.exp(scores) / np.exp(scores).sum()
    q, (alpha, gamma) = p[target], (focal.alpha, focal.gamma) if focal else (1, 0)
    factor = (1 - q) ** gamma - gamma * (1 - q) ** (gamma - 1) * q * math.log(q)
    return -alpha * (1 - q) ** gamma * math.log(q), alpha * factor * (p - hot)


def mined(costs, count, boxes, options):
    ranking = sorted(costs, key=costs.get, reverse=True)
    nms = options.nms_param
    if options.HasField("nms_param") and nms.nms_threshold > 0:
        ranking = ranking[: nms.top_k if nms.HasField("top_k") else None]
        large = [(p, boxes[p]) for p in ranking if np.prod(boxes[p][2:] - boxes[p][:2]) >= 1e-5]
        ranking = [p for p, _ in suppressed(large, nms.nms_threshold)]
    return set(ranking[:count])


def one_image(x, scores, priors, variances, rows, options):
    """Return each positive's (cost, slope) by prior and set of offsets, and the priors' targets."""
    background, kind, count = options.background_label_id, options.code_type, len(priors)
    in_target, shared = options.encode_variance_in_target, options.share_location

    def predictions(column):
        codes = x[:, column] * (1 if in_target else variances)
        return [box_of(code, prior, kind) for code, prior in zip(codes, priors)]

    if options.use_prior_for_matching or shared:
        contests = [(priors if options.use_prior_for_matching else predictions(0), rows)]
    else:
        classes = sorted({int(row[1]) for row in rows})
        contests = [(predictions(c), [row for row in rows if row[1] == c]) for c in classes]
    places, targets = {}, {}
    for candidates, own in contests if rows else ():
        found, ignored, best = matched(candidates, own, options)
        for p, row in found.items():
            targets[p] = background + 1 if options.map_object_to_agnostic else int(row[1])
            column, code, v = (
                0 if shared else targets[p],
                code_of(row[3:7], priors[p], kind),
                variances[p],
            )
            r = (x[p, column] - code) / v if in_target else x[p, column] - code / v
            r *= [0 <= at <= 1 or not options.bp_inside for at in candidates[p]]
            is_square = (abs(r) < 1) | (options.loc_loss_type == Options.L2)
            cost = np.where(is_square, r * r / 2, abs(r) - 0.5).sum()
            places[p, column] = cost, np.where(is_square, r, np.sign(r))
    if options.mining_type == Options.NONE:
        negative = None if options.conf_loss_type == Options.LOGISTIC else background
        return places, {p: targets.get(p, negative) for p in range(count)}
    if not rows:
        return {}, {}
    costs = {p: class_term(scores[p], targets.get(p, background), options)[0] for p in range(count)}
    boxes = priors if options.use_prior_for_nms else predictions(0)
    if options.mining_type == Options.MAX_NEGATIVE:
        free = set(costs) - set(targets) - ignored
        costs = {p: costs[p] for p in free if best[p] < options.neg_overlap}
        taken = set(targets) | mined(
            costs, int(len(targets) * options.neg_pos_ratio), boxes, options
        )
    else:
        costs = {p: cost + places.get((p, 0), [0])[0] for p, cost in costs.items()}
        taken = mined(costs, options.sample_size, boxes, options) - ignored
    kept = {key: term for key, term in places.items() if key[0] in taken}
    return kept, {p: targets.get(p, background) for p in taken}


@reference("MultiBoxLoss")
@reference("MultiBoxFocalLoss")
def multibox_loss(layer, bottoms, params):
    options = layer.multibox_loss_param
    focal = layer.focal_loss_param if layer.type == "MultiBoxFocalLoss" else None
    priors, variances = bottoms[2].reshape(2, -1, 4)
    images, count = len(bottoms[0]), len(priors)
    x, scores = bottoms[0].reshape(images, count, -1, 4), bottoms[1].reshape(images, count, -1)
    uses_x, uses_scores = layer.propagate_down[:2] or (1, 1)
    dx, ds, total, positives = np.zeros_like(x), np.zeros_like(scores), 0, 0
    for n in range(images):
        rows = [row for row in bottoms[3][0, 0] if row[0] == n]
        rows = [row for row in rows if options.use_difficult_gt or not row[7]]
        places, targets = one_image(x[n], scores[n], priors, variances, rows, options)
        positives += len(places)
        for (p, column), (cost, slope) in places.items():
            total += uses_x * options.loc_weight * cost
            dx[n, p, column] = uses_x * options.loc_weight * slope
        for p, target in targets.items():
            cost, slope = class_term(scores[n, p], target, options, focal)
            total, ds[n, p] = total + uses_scores * cost, uses_scores * slope
    mode = LossParameter.NormalizationMode.Name(layer.loss_param.normalization)
    if layer.loss_param.HasField("normalize"):
        mode = "VALID" if layer.loss_param.normalize else "BATCH_SIZE"
    z = max({"VALID": positives, "FULL": images * count, "BATCH_SIZE": images, "NONE": 1}[mode], 1)

    def backward(g):
        return [(g / z * d).reshape(images, -1) for d in (dx, ds)] + [None, None]

    return [np.array(total / z)], backward


@reference("DetectionEvaluate")
def detection_evaluate(layer, bottoms, params):
    options = layer.detection_evaluate_param
    rows = [tuple(row) for row in bottoms[1][0, 0]]
    counted = [row for row in rows if options.evaluate_difficult_gt or not row[7]]
    table = [
        [-1, c, sum(row[1] == c for row in counted), -1, -1]
        for c in range(options.num_classes)
        if c != options.background_label_id
    ]
    claimed = set()
    for image, c, score, *box in sorted(bottoms[0][0, 0], key=lambda d: (d[0], d[1], -d[2])):
        if c == -1:
            continue
        own = [row for row in rows if row[:2] == (image, c)]
        best = max(own, key=lambda row: overlap(box, row[3:7], 0), default=None)
        if best is None or overlap(box, best[3:7], 0) < options.overlap_threshold:
            verdict = 0, 1
        elif best not in counted:
            verdict = 0, 0
        else:
            verdict = (0, 1) if best in claimed else (1, 0)
            claimed.add(best)
        table.append([image, c, score, *verdict])
    return [np.array(table)[None, None]], None
