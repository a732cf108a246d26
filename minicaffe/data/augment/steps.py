"""SSD's changes to one sample: distort, expand, take a window, and resize."""

from collections.abc import Sequence

import numpy as np

from minicaffe.data.augment import boxes
from minicaffe.data.augment.distort import Distort
from minicaffe.data.augment.resize import Resize
from minicaffe.data.augment.sample import Sample
from minicaffe.data.augment.transform import require_means
from minicaffe.errors import DefinitionError
from minicaffe.proto.annotations_pb2 import BatchSampler
from minicaffe.proto.caffe_pb2 import TransformationParameter

MAX_EXPANSION = 16

Span = tuple[int, int]  # the first pixel along an axis, and their count


class Augment:
    """It chooses the window first, and so colours and fills only the pixels that are in it.

    It is false if the options ask for nothing.
    """

    def __init__(
        self, options: TransformationParameter, samplers: Sequence[BatchSampler] = ()
    ) -> None:
        self.distort = Distort(options.distort_param) if options.HasField("distort_param") else None
        self.expand = options.expand_param if options.HasField("expand_param") else None
        self.samplers = boxes.Samplers(samplers) if samplers else None
        self.resize = Resize(options.resize_param) if options.HasField("resize_param") else None
        self.emit = boxes.emit_constraint(options)
        self.fill = np.array(options.mean_value or [0])
        if self.expand and not (
            1 < self.expand.max_expand_ratio <= MAX_EXPANSION and 0 <= self.expand.prob <= 1
        ):
            raise DefinitionError(
                f"expand_param needs a max_expand_ratio above 1 and at most {MAX_EXPANSION}, and a "
                "prob from 0 to 1"
            )

    def __bool__(self) -> bool:
        return any((self.distort, self.expand, self.samplers, self.resize))

    def shape(self, image: np.ndarray) -> tuple[int, ...]:
        """Return the shape that an image gets if it stays whole, or refuse it."""
        if self.distort:
            self.distort.check(image)
        return self.resize.shape(image.shape) if self.resize else image.shape

    def __call__(self, sample: Sample, random: np.random.Generator) -> Sample:
        height, width = sample.image.shape[1:]
        rows, columns = (0, height), (0, width)  # of what is taken; they may leave the image
        if self.expand and random.random() < self.expand.prob:
            require_means(len(self.fill), len(sample.image))
            growth, down, across = random.random(3).tolist()
            ratio = 1 + (self.expand.max_expand_ratio - 1) * growth
            rows, columns = _around(height, ratio, down), _around(width, ratio, across)
            (x1, x2), (y1, y2) = _fractions(columns, width), _fractions(rows, height)
            sample = self._through(sample, (x1, y1, x2, y2))
        if self.samplers and (window := self.samplers.draw(sample.boxes, random)) is not None:
            x1, y1, x2, y2 = window
            rows, columns = _within(rows, y1, y2), _within(columns, x1, x2)
            sample = self._through(sample, (x1, y1, x2, y2))
        (seen_rows, above), (seen_columns, beside) = _seen(rows, height), _seen(columns, width)
        sample = sample.cut(seen_rows, seen_columns)
        if self.distort:
            sample = sample._replace(image=self.distort(sample.image, random))
        sample = sample.padded((above, beside), self.fill)
        return self.resize(sample, random) if self.resize else sample

    def _through(self, sample: Sample, window: Sequence[float]) -> Sample:
        if sample.boxes is None:
            return sample
        return sample._replace(boxes=boxes.through(sample.boxes, window, self.emit))


def _around(size: int, ratio: float, chance: float) -> Span:
    count = int(size * ratio)
    return -int(chance * (count - size)), count


def _fractions(span: Span, size: int) -> tuple[float, float]:
    return span[0] / size, sum(span) / size


def _within(span: Span, start: float, end: float) -> Span:
    size = span[1]
    first = min(int(np.float32(size) * start), size - 1)
    return span[0] + first, min(max(int(np.float32(size) * (end - start)), 1), size - first)


def _seen(span: Span, size: int) -> tuple[slice, tuple[int, int]]:
    """Return the part of a span that is in the image, and how many pixels lie before and after."""
    first, count = span
    start, stop = min(max(first, 0), size), min(max(first + count, 0), size)
    before = min(max(-first, 0), count)
    return slice(start, stop), (before, count - before - (stop - start))
