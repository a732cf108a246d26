"""The heads of SSD and YOLO, and what trains and scores them."""

import numpy as np

from tests.fuzz.recipes.table import block, recipe, with_channels, without_ties


def _priors(b, x):
    """Return the priors, and how many a cell has."""
    ratios, largest = b.pick([], [2]), b.pick(None, 30)
    sizes = {"min_size": b.pick(11, 17), "max_size": largest, "aspect_ratio": ratios}
    options = block("prior_box", **sizes, clip=b.flag(), variance=[0.1, 0.1, 0.2, 0.2])
    (priors,) = b.add(
        "PriorBox", [x, b.new_input([1, 3, 37, 41], classes=1, follows=False)], options
    )
    b.closed.add(priors)
    return priors, 1 + 2 * len(ratios) + bool(largest)


def _scattered_priors(b, count):
    """On a grid many priors overlap a box equally, and rounding would pick its match."""

    def draw(random, shape, _):
        starts = random.uniform(-0.1, 0.7, (count, 2))
        boxes = np.c_[starts, starts + random.uniform(0.2, 0.5, (count, 2))]
        return np.array([[boxes.ravel(), [0.1, 0.1, 0.2, 0.2] * count]])

    return b.new_input([1, 2, 4 * count], draw=draw, follows=False)


def _head(b, x, channels):
    x = without_ties(b, with_channels(b, x, channels))
    return b.add("Flatten", b.add("Permute", [x], block("permute", order=[0, 2, 3, 1])))[0]


def _truths(b, x, classes):
    def draw(random, shape, blobs):
        count = shape[2]
        images = np.sort(random.integers(blobs[x].shape[0], size=count))
        starts = random.uniform(0, 0.5, (count, 2))
        boxes = np.c_[starts, starts + random.uniform(0.2, 0.5, (count, 2))]
        rows = np.c_[images, random.integers(1, classes, count), range(count), boxes, [0] * count]
        return rows[None, None]

    b.needs_images = True
    return b.new_input([1, 1, b.pick(1, 3), 8], draw=draw, follows=False)


@recipe("PriorBox", axes=(4,))
def prior_box(b, kind, x, shape):
    _priors(b, x)


@recipe("DetectionOutput", "DetectionEvaluate", "MultiBoxLoss", "MultiBoxFocalLoss", axes=(4,))
def ssd(b, kind, x, shape):
    if shape[0] * shape[2] * shape[3] > 32:
        return
    if kind.endswith("Loss"):
        count = b.pick(1, 3)
        priors = _scattered_priors(b, count * shape[2] * shape[3])
    else:
        priors, count = _priors(b, x)
    classes = b.pick(2, 4)
    bottoms = [_head(b, x, 4 * count), _head(b, x, classes * count), priors]
    shared = {"num_classes": classes, "code_type": b.pick("CORNER", "CENTER_SIZE", "CORNER_SIZE")}
    if kind.endswith("Loss"):
        costs = {"loc_loss_type": b.pick("L2", "SMOOTH_L1"), "neg_pos_ratio": b.pick(1, 3)}
        options = block("multibox_loss", **shared, **costs)
        b.add(kind, [*bottoms, _truths(b, x, classes)], options)
        return
    limits = {"confidence_threshold": b.pick(0.3, 1.5), "keep_top_k": b.pick(3, 20)}
    nms = f"{{ nms_threshold: {b.pick(0.3, 0.6)} top_k: 10 }}"
    options = block("detection_output", **shared, **limits, nms_param=nms)
    b.closed.update(found := b.add("DetectionOutput", bottoms, options))
    if kind == "DetectionEvaluate":
        options = block("detection_evaluate", num_classes=classes, overlap_threshold=0.2)
        b.closed.update(b.add(kind, [*found, _truths(b, x, classes)], options))


@recipe("YoloDetectionOutput", "Yolov3DetectionOutput", axes=(4,))
def yolo(b, kind, x, shape):
    if shape[0] * shape[2] * shape[3] > 50:
        return
    classes, boxes = b.pick(1, 3), b.pick(1, 2)
    options = {"num_classes": classes, "num_box": boxes, "biases": [1, 2, 3, 1.5][: 2 * boxes]}
    options |= {"confidence_threshold": b.pick(0.4, 0.7), "nms_threshold": b.pick(0.2, 0.5)}
    if "v3" in kind:
        options |= {"mask_group_num": 1, "mask": list(range(boxes)), "anchors_scale": 2}
    name = f"{kind.removesuffix('DetectionOutput').lower()}_detection_output"
    x = without_ties(b, with_channels(b, x, boxes * (5 + classes)))
    b.closed.update(b.add(kind, [x], block(name, **options)))
