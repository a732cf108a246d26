"""DetectionEvaluate, whose tables a solver turns into a mean average precision."""

from typing import Any

import numpy as np

from minicaffe.formats.solver_state import stored_count
from minicaffe.layers.base import Blobs
from minicaffe.layers.forks.detection import boxes, image_sizes
from minicaffe.layers.forks.detector_training.truth import (
    ROW,
    Truth,
    read_truth,
    require_numbers,
    require_rows,
)
from minicaffe.layers.host import Arrays, HostLayer
from minicaffe.layers.registry import register
from minicaffe.plan.traits import Traits

_DETECTION = "image, class, score, x1, y1, x2, y2"
_MOST_CLASSES = 2**20


@register("DetectionEvaluate")
class DetectionEvaluate(HostLayer):
    """Marks DetectionOutput's rows as hits or misses, against AnnotatedData's labels.

    The top is 1 x 1 x rows x 5: first (-1, class, its boxes, -1, -1) for each class but the
    background, then (image, class, score, hit, miss) for each detection. A solver and `minicaffe
    test` turn these tables into a mean average precision. With a `name_size_file`, overlaps are
    taken in each image's pixels, as in the VOC tools.
    """

    bottoms = (2, 2)
    option_blocks = ("detection_evaluate_param",)
    traits = Traits(backward_reads=(), on_host=True, varies=True, is_metric=True)
    is_discrete = True

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        self.options = options = self.param.detection_evaluate_param
        self.require(
            0 < options.num_classes <= _MOST_CLASSES,
            f"needs a num_classes from 1 to {_MOST_CLASSES}",
        )
        self.require(
            0 < options.overlap_threshold <= 1,
            f"overlap_threshold must be in (0, 1], not {options.overlap_threshold:g}",
        )
        numbers = np.arange(options.num_classes)
        self.classes = numbers[numbers != options.background_label_id]
        self.sizes: list[image_sizes.Image] = []
        self.position = 0  # in `sizes`, of the batch's first image
        self.has_warned = False
        if options.name_size_file:
            image_sizes.check_resize(options.resize_param)
            self.sizes = image_sizes.read_image_sizes(options.name_size_file)
            self.refine(remembers=True)

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        require_rows(self, bottom[0], "detections", _DETECTION)
        require_rows(self, bottom[1], "labels", ROW)
        top[0].reshape(1, 1, len(self.classes) + bottom[0].count // 7, 5)

    def compute(self, *bottoms: np.ndarray) -> Arrays:
        rows = bottoms[0].reshape(-1, 7)
        found = rows[rows[:, 1] != -1]
        require_numbers(found, "detection", _DETECTION)
        found = found[np.lexsort([-found[:, 2], found[:, 1], found[:, 0]])]
        truth = read_truth(bottoms[1], self.options.background_label_id)
        table = np.column_stack([found[:, :3], np.zeros((len(found), 2), np.float32)])
        images, starts = np.unique(found[:, 0].astype(np.intp), return_index=True)
        for image, start, stop in zip(images, starts, [*starts[1:], len(found)]):
            own = truth.only(truth.images == image)
            table[start:stop, 3:] = self._judge(int(image), found[start:stop], own)
        if self.sizes:
            last = np.fmax.reduce(np.append(rows[:, 0], truth.images), initial=-1)
            self.position = (self.position + int(min(last, 2**24)) + 1) % len(self.sizes)
        return [np.concatenate([self._counts(truth), table])[None, None]]

    def _counts(self, truth: Truth) -> np.ndarray:
        count = self.options.num_classes
        if (last := truth.classes.max(initial=0)) >= count and not self.has_warned:
            self.warn(f"the boxes of class {last} are not scored, as num_classes is {count}")
            self.has_warned = True
        counted = truth.classes[self._counts_box(truth) & (truth.classes < count)]
        rows = np.full((len(self.classes), 5), -1, np.float32)
        rows[:, 1], rows[:, 2] = self.classes, np.bincount(counted, minlength=count)[self.classes]
        return rows

    def _counts_box(self, truth: Truth) -> np.ndarray:
        return ~truth.difficult | self.options.evaluate_difficult_gt

    def _judge(self, image: int, found: np.ndarray, truth: Truth) -> np.ndarray:
        """Return (hit, miss) for an image's detections, which come by class and falling score."""
        if not len(truth.classes):
            return np.array([0, 1])
        overlaps = boxes.overlaps(
            self._sized(truth.corners, image), self._sized(found[:, 3:], image)
        )
        overlaps[truth.classes[:, None] != found[:, 1]] = 0
        nearest = overlaps.argmax(axis=0)
        is_near = overlaps.max(axis=0) >= np.float32(self.options.overlap_threshold)
        is_judged = ~is_near | self._counts_box(truth)[nearest]
        claims, hits = np.flatnonzero(is_near & is_judged), np.zeros(len(found), bool)
        hits[claims[np.unique(nearest[claims], return_index=True)[1]]] = True
        return np.column_stack([hits, is_judged & ~hits])

    def _sized(self, corners: np.ndarray, image: int) -> np.ndarray:
        if not self.sizes:
            return corners
        size = self.sizes[(self.position + image) % len(self.sizes)]
        return image_sizes.in_pixels(corners, size, self.options.resize_param) + boxes.FAR_EDGES

    def state(self) -> Any:
        return self.position if self.sizes else None

    def restore(self, state: Any) -> None:
        self.position = stored_count(state or 0)
