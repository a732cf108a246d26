"""`resize_param`: stretching, fitting or covering one size."""

import numpy as np

from minicaffe.data.augment.sample import CORNERS, Sample
from minicaffe.data.images import Size
from minicaffe.errors import DefinitionError, ShapeError
from minicaffe.proto.annotations_pb2 import ResizeParameter

MAX_SIDE = 2**14
_PAD_MODES = {ResizeParameter.MIRRORED: "reflect", ResizeParameter.REPEAT_NEAREST: "edge"}


class Resize:
    def __init__(self, options: ResizeParameter) -> None:
        self.size = options.height, options.width
        if not 0 < min(self.size) <= max(self.size) <= MAX_SIDE:
            raise DefinitionError(f"resize_param needs a height and a width from 1 to {MAX_SIDE}")
        if not np.isfinite(options.pad_value).all():
            raise DefinitionError("resize_param.pad_value must be finite")
        self.pads = options.resize_mode == ResizeParameter.FIT_LARGE_SIZE_AND_PAD
        self.covers = options.resize_mode == ResizeParameter.FIT_SMALL_SIZE
        self.methods = [*map(ResizeParameter.InterpMode.Name, options.interp_mode)] or ["LINEAR"]
        self.fill = _PAD_MODES.get(options.pad_mode) or np.array(options.pad_value or [0])

    def shape(self, image: tuple[int, ...]) -> tuple[int, ...]:
        """Return what becomes of a C x H x W image, or refuse one that the options do not fit."""
        if self.pads and not isinstance(self.fill, str) and len(self.fill) not in (1, image[0]):
            raise ShapeError(
                f"the image has {image[0]} channel(s), but there are {len(self.fill)} "
                "pad_values; give one, or one for each channel"
            )
        return image[0], *(self._same_shape(*image[1:]) if self.covers else self.size)

    def __call__(self, sample: Sample, random: np.random.Generator) -> Sample:
        method = self.methods[int(random.random() * len(self.methods))]
        size = self.shape(sample.image.shape)[1:]
        if not self.pads:
            return sample.resized((size[0], size[1]), method)
        height, width = sample.image.shape[1:]
        inner = self._same_shape(height, width)
        down, across = size[0] - inner[0], size[1] - inner[1]
        margins = (down // 2, down - down // 2), (across // 2, across - across // 2)
        sample = sample.resized(inner, method).padded(margins, self.fill)
        if sample.boxes is None:
            return sample
        wider = width * size[0] / (height * size[1])
        filled = np.array([min(wider, 1), min(1 / wider, 1)] * 2, np.float32)
        boxes = sample.boxes.copy()
        boxes[CORNERS] = (1 - filled) / 2 + filled * boxes[CORNERS]
        return sample._replace(boxes=boxes)

    def _same_shape(self, height: int, width: int) -> Size:
        """Return the size of this shape that just covers ours or, for padding, just fits in it."""
        if (width * self.size[0] > height * self.size[1]) == self.covers:
            return self.size[0], max(width * self.size[0] // height, 1)
        return max(height * self.size[1] // width, 1), self.size[1]
