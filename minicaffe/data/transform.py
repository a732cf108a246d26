"""`transform_param`: crop, subtract a mean, scale and mirror, a whole batch at a time."""

from collections.abc import Callable, Sequence

import numpy as np

from minicaffe.errors import DataError, DefinitionError, ShapeError, shape_text
from minicaffe.formats.blobs import read_binaryproto
from minicaffe.proto.caffe_pb2 import TransformationParameter

Shape = tuple[int, ...]

CHANCES = 3  # the random numbers that an image needs: two to place its crop, one to mirror it


class Transform:
    def __init__(self, options: TransformationParameter, training: bool) -> None:
        if options.mean_file and options.mean_value:
            raise DefinitionError("transform_param takes mean_file or mean_value, not both")
        if options.force_color and options.force_gray:
            raise DefinitionError("transform_param takes force_color or force_gray, not both")
        self.scale, self.crop, self.mirror = options.scale, options.crop_size, options.mirror
        self.random_crops = training and self.crop > 0
        self.is_random = self.random_crops or self.mirror
        self.color = options.force_color if options.force_color or options.force_gray else None
        self.mean_values = np.array(options.mean_value, np.float32).reshape(-1, 1, 1)
        self.mean_file = options.mean_file
        self.mean_image = _read_mean(options.mean_file) if options.mean_file else None

    def shape(self, image: Shape) -> Shape:
        """Return what becomes of a C x H x W image, or refuse one that the options do not fit."""
        channels, height, width = image
        if self.crop > min(height, width):
            raise ShapeError(f"the image is {shape_text(image)}, less than crop_size {self.crop}")
        if len(self.mean_values) not in (0, 1, channels):
            raise ShapeError(
                f"the image has {channels} channel(s), but there are {len(self.mean_values)} "
                "mean_values; give one, or one for each channel"
            )
        if self.mean_image is not None and self.mean_image.shape != image:
            raise ShapeError(
                f"the image is {shape_text(image)}, but the mean in {self.mean_file} is "
                f"{shape_text(self.mean_image.shape)}. mean_value works for images of any size."
            )
        return (channels, self.crop, self.crop) if self.crop else image

    def __call__(
        self, images: Sequence[np.ndarray], chances: np.ndarray, name: Callable[[int], str]
    ) -> np.ndarray:
        """Return a float32 batch. `chances` has a row for each image, and `name` says which."""
        shapes = [image.shape for image in images]
        batch = np.empty((len(images), *self._common_shape(shapes, name)), np.float32)
        if self.crop:
            self._crop_into(batch, images, np.array(shapes)[:, 1:] - self.crop, chances)
        else:
            batch[...] = images
            if self.mean_image is not None:
                batch -= self.mean_image
        if self.mean_values.size:
            batch -= self.mean_values
        if self.scale != 1:
            batch *= self.scale
        if self.mirror:
            for index in np.flatnonzero(chances[:, 2] < 0.5):
                batch[index] = batch[index, :, :, ::-1]
        return batch

    def _common_shape(self, shapes: list[Shape], name: Callable[[int], str]) -> Shape:
        first = None
        for shape in dict.fromkeys(shapes):
            try:
                found = self.shape(shape)
            except ShapeError as error:
                raise ShapeError(f"{name(shapes.index(shape))}: {error}") from None
            if found != (first := first or found):
                raise DataError(
                    f"{name(shapes.index(shape))}: the image is {shape_text(shape)}, but the first "
                    f"of its batch is {shape_text(shapes[0])}. Resize or crop the images to one "
                    "size, or use a batch_size of 1."
                )
        assert first is not None
        return first

    def _crop_into(
        self,
        batch: np.ndarray,
        images: Sequence[np.ndarray],
        margins: np.ndarray,
        chances: np.ndarray,
    ) -> None:
        corners = chances[:, :2] * (margins + 1) if self.random_crops else margins // 2
        for target, image, (top, left) in zip(batch, images, corners.astype(int).tolist()):
            window = np.s_[:, top : top + self.crop, left : left + self.crop]
            if self.mean_image is None:
                target[...] = image[window]
            else:
                np.subtract(image[window], self.mean_image[window], out=target)


def _read_mean(path: str) -> np.ndarray:
    mean = read_binaryproto(path, "mean file")
    if not 2 <= mean.ndim <= 4 or mean.shape[:-3] not in ((), (1,)):
        raise ShapeError(f"{path}: the mean must be one image, but is {shape_text(mean.shape)}")
    return mean.reshape((1, *mean.shape)[-3:])
