"""YOLO's last step, which turns grids of predictions into detections on the host."""

import math
from typing import Any

import numpy as np

from minicaffe.layers.base import Blobs
from minicaffe.layers.forks.detection import boxes
from minicaffe.layers.host import Arrays, HostLayer
from minicaffe.layers.registry import register
from minicaffe.ops.forks.suppress import suppress
from minicaffe.plan.traits import Traits


def _sigmoid(x: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-x))


class YoloOutput(HostLayer):
    """Each bottom is N x (num_box x fields) x H x W. A box's fields are its offsets, a score for
    being an object at all, and one for each class.
    """

    traits = Traits(backward_reads=(), on_host=True, varies=True, detects=True)
    offset_fields = 4  # 8 if each is followed by its uncertainty
    has_softmax = True  # so a box has one class, and a score at the threshold passes
    is_gklz = False

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = getattr(self.param, self.option_blocks[0])
        self.classes, self.box_count = options.num_classes, options.num_box
        self.require(self.classes, "needs a num_classes above 0")
        self.require(self.box_count, "needs a num_box above 0")
        self.require(all(0 < x < math.inf for x in options.biases), "biases must be above 0")
        self.anchors = self._anchors(options, len(bottom))
        self.require(options.nms_threshold >= 0, "nms_threshold cannot be negative")
        self.require(not math.isnan(options.confidence_threshold), "confidence_threshold is NaN")
        # Scores must be above the first, and overlaps not above the second.
        score, overlap = np.array([options.confidence_threshold, options.nms_threshold], np.float32)
        below = np.float32(-np.inf)
        self.score_floor = np.nextafter(score, below) if self.has_softmax else score
        self.most_overlap = float(np.nextafter(overlap, below))

    def _anchors(self, options: Any, bottoms: int) -> np.ndarray:
        """Return the width and height in cells of each box, as bottoms x num_box x 2."""
        needed, found = 2 * self.box_count, len(options.biases)
        self.require(
            found >= needed,
            f"needs {needed} biases, a width and a height for each of num_box, but has {found}",
        )
        return np.array([options.biases[:needed]] * bottoms, np.float32).reshape(bottoms, -1, 2)

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        fields = self.offset_fields + 1
        channels = self.box_count * (fields + self.classes)
        for blob in bottom:
            self.require_shape(
                len(blob.shape) == 4 and blob.channels == channels,
                f"N x {channels} x H x W, with num_box x ({fields} + num_classes) channels",
                blob,
            )
            self.require_shape(blob.num == bottom[0].num, "equal batch sizes", bottom[0], blob)
        top[0].reshape(1, 1, 1, 7)

    def compute(self, *bottoms: np.ndarray) -> Arrays:
        return [boxes.detection_rows([self._detect(maps) for maps in zip(*bottoms)], 7)]

    def _detect(self, maps: Arrays) -> np.ndarray:
        rows = np.concatenate(list(map(self._candidates, maps, self.anchors)))
        if not self.is_gklz:
            rows = rows[boxes.best(rows[:, 1], len(rows))]
        centres, halves = rows[:, 2:4], rows[:, 4:] / 2
        corners = np.hstack([centres - halves, centres + halves])
        if self.is_gklz:
            return rows[self._survivors(corners.clip(0, 1))]
        return np.column_stack([rows[:, 0] + 1, rows[:, 1], corners])[self._survivors(corners)]

    def _survivors(self, corners: np.ndarray) -> np.ndarray | slice:
        if self.most_overlap >= 1:
            return slice(None)
        if self.most_overlap < 0:  # even boxes that do not touch suppress each other
            return slice(1)
        return suppress(corners, np.zeros(len(corners)), self.most_overlap, len(corners))

    def _candidates(self, values: np.ndarray, anchors: np.ndarray) -> np.ndarray:
        """Return rows of (class, score, centre x, centre y, width, height), cell by cell."""
        channels, height, width = values.shape
        values = values.reshape(self.box_count, channels // self.box_count, height, width)
        chances = _sigmoid(values[:, self.offset_fields])
        y, x, box = np.nonzero(chances.transpose(1, 2, 0) > self.score_floor)  # most boxes end here
        fields, chances = values[box, :, y, x], chances[box, y, x]
        offsets, logits = fields[:, : self.offset_fields], fields[:, self.offset_fields + 1 :]
        if self.offset_fields == 8:
            offsets, chances = offsets[:, ::2], chances * (1 - _sigmoid(offsets[:, 1::2]).mean(1))
        places, labels, shares = self._classes(logits)
        grid = np.array([width, height], np.float32)
        centres = (np.column_stack([x, y]) + _sigmoid(offsets[:, :2])) / grid
        sizes = anchors[box] * np.exp(offsets[:, 2:]) / grid
        scores = chances[places] * shares
        passes = scores > self.score_floor
        places = places[passes]
        return np.column_stack([labels[passes], scores[passes], centres[places], sizes[places]])

    def _classes(self, logits: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the box, the class and the probability of each pair that may be a detection."""
        if not self.has_softmax and self.most_overlap >= 1:
            places, labels = np.indices(logits.shape).reshape(2, -1)
        else:  # a box's best class would suppress its others
            places, labels = np.arange(len(logits)), logits.argmax(axis=1)
        chosen = logits[places, labels]
        if self.has_softmax:
            return places, labels, 1 / np.exp(logits - chosen[:, None]).sum(axis=1)
        return places, labels, _sigmoid(chosen)


@register("YoloDetectionOutput")
class YoloDetectionOutput(YoloOutput):
    """YOLOv2's detections, as rows of (image, class + 1, score, x1, y1, x2, y2), best first.

    A box is a candidate for its best class alone, if its score reaches `confidence_threshold`. It
    suppresses worse boxes of any class that overlap it by `nms_threshold` or more. `biases` are in
    cells. The top is 1 x 1 x K x 7, as DetectionOutput's. It has no backward pass.
    """

    bottoms = (1, 2)
    option_blocks = ("yolo_detection_output_param",)


@register("Yolov3DetectionOutput")
class Yolov3DetectionOutput(YoloOutput):
    """YOLOv3's detections, as rows of (image, class + 1, score, x1, y1, x2, y2), best first.

    There is a bottom for each scale, and `mask` picks its boxes' sizes from `biases`, which are in
    pixels. A score must be above `confidence_threshold`. A box suppresses worse ones of any class
    that overlap it by `nms_threshold` or more. The top is 1 x 1 x K x 7, as DetectionOutput's, and
    each image of a batch is handled alone. It has no backward pass.
    """

    bottoms = (1, None)
    option_blocks = ("yolov3_detection_output_param",)
    has_softmax = False

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        self.offset_fields = 8 if self.param.yolov3_detection_output_param.gaussian_box else 4
        super().setup(bottom, top)

    def _anchors(self, options: Any, bottoms: int) -> np.ndarray:
        mask, groups, scales = options.mask, options.mask_group_num, options.anchors_scale[:bottoms]
        self.require(
            groups >= bottoms, f"has {bottoms} bottom(s), but a mask_group_num of only {groups}"
        )
        starts = [index * len(mask) // groups for index in range(bottoms)]
        self.require(
            starts[-1] + self.box_count <= len(mask),
            f"needs {groups * self.box_count} values of mask, num_box for each of mask_group_num, "
            f"but has {len(mask)}",
        )
        self.require(
            len(scales) == bottoms and all(scales), "needs an anchors_scale above 0 for each bottom"
        )
        picks = np.array([mask[start : start + self.box_count] for start in starts])
        pairs = len(options.biases) // 2
        self.require(
            picks.max() < pairs,
            f"has a mask of {picks.max()}, but only {pairs} pair(s) of biases, counted from 0",
        )
        sizes = np.reshape(options.biases[: 2 * pairs], (pairs, 2))[picks]
        return (sizes / np.reshape(scales, (-1, 1, 1))).astype(np.float32)


class GklzOutput(YoloOutput):
    """gklz1982's YOLOv2 layer, which has the name and the block of options of SSD's."""

    bottoms = (1, 2)
    option_blocks = ("detection_output_param",)
    is_gklz = True
    own_fields = ("biases", "side", "num_box", "coords", "nms_threshold", "label_map_file")

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.detection_output_param
        for field, _ in options.ListFields():
            self.require(
                field.name in (*self.own_fields, "num_classes", "confidence_threshold"),
                f"has the bottoms of gklz1982's YOLO, but {field.name} belongs to SSD's layer, "
                "which takes three: offsets, scores and priors",
            )
        self.require(
            options.biases,
            "needs three bottoms (offsets, scores and priors) to be SSD's layer, or biases to be "
            "that of gklz1982's YOLO",
        )
        super().setup(bottom, top)
        if not options.HasField("confidence_threshold"):
            self.score_floor = np.nextafter(np.float32(0.01), np.float32(0))
