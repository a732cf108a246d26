"""`transform_param`: crop, subtract a mean, scale and mirror, a whole batch at a time."""

from collections.abc import Callable, Sequence

import numpy as np

from minicaffe.data.augment import boxes
from minicaffe.data.augment.sample import CORNERS, Sample
from minicaffe.data.images import Shape, Size
from minicaffe.errors import DataError, DefinitionError, ShapeError, shape_text
from minicaffe.formats.blobs import read_binaryproto
from minicaffe.proto.caffe_pb2 import TransformationParameter

Cut = tuple[slice, slice]  # an image's rows and columns; these run backwards to mirror it

CHANCES = 3  # the random numbers that an image needs: two to place its crop, one to mirror it
_CACHED_VALUES = 2**17  # so many stay in the cache from one operation to the next


class Transform:
    def __init__(self, options: TransformationParameter, training: bool) -> None:
        if options.mean_file and options.mean_value:
            raise DefinitionError("transform_param takes mean_file or mean_value, not both")
        if options.force_color and options.force_gray:
            raise DefinitionError("transform_param takes force_color or force_gray, not both")
        self.scale, self.mirror, self.crop = options.scale, options.mirror, _crop_of(options)
        self.random_crops = training and self.crop is not None
        self.is_random = self.random_crops or self.mirror
        self.color = options.force_color if options.force_color or options.force_gray else None
        self.mean_values = np.array(options.mean_value, np.float32).reshape(-1, 1, 1)
        self.mean_file = options.mean_file
        self.mean_image = _read_mean(options.mean_file) if options.mean_file else None
        self.emit = boxes.emit_constraint(options)
        resize = options.resize_param
        units = resize.width_scale, resize.height_scale
        in_pixels = resize.resize_mode == resize.FIT_SMALL_SIZE and all(units)
        self.box_units = np.array(units * 2, np.float32) if in_pixels else None

    def shape(self, image: Shape) -> Shape:
        """Return what becomes of a C x H x W image, or refuse one that the options do not fit."""
        channels, height, width = image
        if self.crop and (self.crop[0] > height or self.crop[1] > width):
            is_square = self.crop[0] == self.crop[1]
            crop = (
                f"crop_size {self.crop[0]}" if is_square else f"the crop, {shape_text(self.crop)}"
            )
            raise ShapeError(f"the image is {shape_text(image)}, less than {crop}")
        require_means(len(self.mean_values), channels)
        if self.mean_image is not None and self.mean_image.shape != image:
            raise ShapeError(
                f"the image is {shape_text(image)}, but the mean in {self.mean_file} is "
                f"{shape_text(self.mean_image.shape)}. mean_value works for images of any size."
            )
        return (channels, *self.crop) if self.crop else image

    def __call__(
        self, samples: Sequence[Sample], chances: np.ndarray | None, name: Callable[[int], str]
    ) -> tuple[np.ndarray, Sequence[Sample]]:
        """Return a float32 batch, and the samples with their boxes moved to match.

        `chances` has a row for each sample if the transform is random, and `name` says which.
        """
        images = [sample.image for sample in samples]
        shapes = [image.shape for image in images]
        batch = np.empty((len(images), *self._common_shape(shapes, name)), np.float32)
        cuts: list[Cut] = []
        is_annotated = samples[0].boxes is not None
        if self.crop or self.mirror or is_annotated:
            cuts = self._cuts(shapes, chances)
            images = [image[:, rows, columns] for image, (rows, columns) in zip(images, cuts)]
        step = max(_CACHED_VALUES // batch[0].size, 1)
        for first in range(0, len(batch), step):
            some = slice(first, first + step)
            self._fill(batch[some], images[some], cuts[some])
        return batch, [*map(self._moved, samples, cuts)] if is_annotated else samples

    def _cuts(self, shapes: list[Shape], chances: np.ndarray | None) -> list[Cut]:
        mirrored = [False] * len(shapes)
        if chances is not None and self.mirror:
            mirrored = (chances[:, 2] < 0.5).tolist()
        if not self.crop:
            return [np.s_[:, ::-1] if flips else np.s_[:, :] for flips in mirrored]
        spare = np.array(shapes)[:, 1:] - self.crop
        starts = spare // 2
        if chances is not None and self.random_crops:
            starts = (chances[:, :2] * (spare + 1)).astype(int)
        edges = np.hstack([starts, starts + self.crop]).tolist()
        return [
            (slice(y1, y2), slice(x2 - 1, x1 - 1 if x1 else None, -1) if flips else slice(x1, x2))
            for (y1, x1, y2, x2), flips in zip(edges, mirrored)
        ]

    def _moved(self, sample: Sample, cut: Cut) -> Sample:
        assert sample.boxes is not None
        _, height, width = sample.image.shape
        rows, columns = range(height)[cut[0]], range(width)[cut[1]]
        left, right = sorted((columns[0], columns[-1]))
        edges = left / width, rows.start / height, (right + 1) / width, rows.stop / height
        kept = boxes.through(sample.boxes, edges, self.emit)
        corners = kept[CORNERS]
        if columns.step < 0:
            corners[:, ::2] = 1 - corners[:, 2::-2]
        if self.box_units is not None:
            corners *= (len(columns), len(rows)) * 2 / self.box_units
        return sample._replace(boxes=kept)

    def _fill(self, part: np.ndarray, images: list[np.ndarray], cuts: list[Cut]) -> None:
        part[...] = images if len(images) > 1 else images[0]
        if self.mean_image is not None and cuts:
            for target, (rows, columns) in zip(part, cuts):
                target -= self.mean_image[:, rows, columns]
        elif self.mean_image is not None:
            part -= self.mean_image
        elif self.mean_values.size:
            part -= self.mean_values
        if self.scale != 1:
            part *= self.scale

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


def _crop_of(options: TransformationParameter) -> Size | None:
    if options.crop_size:
        return options.crop_size, options.crop_size
    if bool(options.crop_h) != bool(options.crop_w):
        raise DefinitionError("transform_param takes both of crop_h and crop_w, or neither")
    return (options.crop_h, options.crop_w) if options.crop_h else None


def require_means(count: int, channels: int) -> None:
    if count not in (0, 1, channels):
        raise ShapeError(
            f"the image has {channels} channel(s), but there are {count} mean_values; give one, "
            "or one for each channel"
        )


def _read_mean(path: str) -> np.ndarray:
    mean = read_binaryproto(path, "mean file")
    if not 2 <= mean.ndim <= 4 or mean.shape[:-3] not in ((), (1,)):
        raise ShapeError(f"{path}: the mean must be one image, but is {shape_text(mean.shape)}")
    return mean.reshape((1, *mean.shape)[-3:])
