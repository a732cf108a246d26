"""`Detector`: a Net that scores windows of images, as R-CNN does."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from minicaffe.compat import io
from minicaffe.compat.classifier import NetOnImages
from minicaffe.errors import UsageError
from minicaffe.formats.files import StrPath


class Detector(NetOnImages):
    """Warps each window to the input's size, with a border of `context_pad` pixels around it.

    The other options are those of `io.Transformer`.
    """

    def __init__(
        self,
        model_file: StrPath,
        pretrained_file: StrPath,
        mean: ArrayLike | None = None,
        input_scale: float | None = None,
        raw_scale: float | None = None,
        channel_swap: Sequence[int] | None = None,
        context_pad: int | None = None,
    ) -> None:
        super().__init__(model_file, pretrained_file, mean, input_scale, raw_scale, channel_swap)
        self.configure_crop(context_pad)

    def detect_windows(
        self, images_windows: Iterable[tuple[StrPath, Iterable[Sequence[int]]]]
    ) -> list[dict[str, Any]]:
        """Score (file, windows) pairs, where a window is top, left, bottom, right.

        Each result has the keys "filename", "window" and "prediction".
        """
        detections, crops = [], []
        for filename, windows in images_windows:
            image = io.load_image(filename, color=self.crop_dims[2] != 1)
            for window in windows:
                detections.append({"window": window, "filename": filename})
                crops.append(self.crop(image, window))
        for detection, scores in zip(detections, self._run_images(crops) if crops else ()):
            detection["prediction"] = scores
        return detections

    def configure_crop(self, context_pad: int | None) -> None:
        """Set the border. Where it leaves the image, it is filled with the mean."""
        name = self.inputs[0]
        shape = self.blobs[name].shape[1:]
        if not 0 <= 2 * (context_pad or 0) < min(shape[1:]):
            raise UsageError(f"a context_pad of {context_pad} does not fit the input's size")
        self.context_pad = context_pad
        self.crop_mean = self.transformer.deprocess(name, np.zeros(shape))
        self.crop_dims = np.array(self.crop_mean.shape)

    def crop(self, im: np.ndarray, window: Sequence[int]) -> np.ndarray:
        """Cut a window from an H x W x K image. With a border it is also warped."""
        top, left, bottom, right = map(int, window)
        if not self.context_pad:
            return im[top:bottom, left:right]
        rows, to_rows = self._with_context(top, bottom, im.shape[0], self.crop_dims[0])
        columns, to_columns = self._with_context(left, right, im.shape[1], self.crop_dims[1])
        result = self.crop_mean.copy()
        target = result[to_rows, to_columns]
        target[...] = io.resize_image(im[rows, columns], target.shape)
        return result

    def _with_context(self, first: int, last: int, limit: int, size: int) -> tuple[slice, slice]:
        """Widen a window along one axis. Return its part of the image, and of the warped crop."""
        half = (last - first + 1) / 2
        reach = half * (size / (size - 2 * (self.context_pad or 0)))
        start, stop = round(first + half - reach), round(first + half + reach)
        zoom = size / (stop - start + 1)
        margin = round(max(-start, 0) * zoom)
        start, stop = max(start, 0), min(stop, limit)
        return slice(start, stop), slice(margin, margin + round((stop - start + 1) * zoom))
