"""Batches of object and background windows, cut from images and warped, as R-CNN trains on."""

import functools
import itertools
import math
from collections.abc import Generator, Iterator
from typing import NamedTuple

import numpy as np

from minicaffe.data import images, lists
from minicaffe.data.augment.sample import Sample
from minicaffe.data.augment.transform import Transform
from minicaffe.data.lists import Entry
from minicaffe.data.sources.base import Place, RawBatch, Shard
from minicaffe.data.sources.pipeline import SampleSource
from minicaffe.errors import DataError, DefinitionError, ShapeError, shape_text
from minicaffe.proto.caffe_pb2 import TransformationParameter, WindowDataParameter

_WINDOW = "a window's label, overlap, x1, y1, x2 and y2"


class ListedWindow(NamedTuple):
    line: int
    image: Entry
    label: int
    overlap: float
    xs: tuple[int, int]  # the first and the last column
    ys: tuple[int, int]


class WindowSource(SampleSource):
    """Random windows: in each batch the background comes first, with label 0, then the objects."""

    def __init__(self, options: WindowDataParameter, transform: Transform) -> None:
        # The mean and the scale are for a window's pixels and not its padding, so `read` does all.
        super().__init__(Transform(TransformationParameter(), training=False))
        self.path, self.mirror = options.source, transform.mirror
        self.crop = transform.crop[0] if transform.crop else 0
        self.scale, self.padding = options.scale, options.context_pad
        self.square = options.crop_mode == "square"
        if self.crop <= 2 * self.padding:
            raise DefinitionError("needs a transform_param.crop_size above twice its context_pad")
        if options.crop_mode not in ("warp", "square"):
            raise DefinitionError(f'crop_mode is "warp" or "square", not "{options.crop_mode}"')
        if not 0 <= options.fg_fraction <= 1:
            raise DefinitionError(f"fg_fraction must be in [0, 1], not {options.fg_fraction:g}")
        self.mean = self._mean(transform)
        self.object_count = int(np.float32(options.batch_size) * np.float32(options.fg_fraction))
        self._sort_windows(options)
        self.root = lists.root_prefix(
            options.root_folder, (self.objects or self.rest)[0].image.name
        )
        self.read_image = (
            functools.cache(images.read_image) if options.cache_images else images.read_image
        )
        self.shapes = (options.batch_size, 3, self.crop, self.crop), (options.batch_size,)

    def _sort_windows(self, options: WindowDataParameter) -> None:
        self.objects: list[ListedWindow] = []
        self.rest: list[ListedWindow] = []
        for window in read_windows(self.path):
            if window.overlap >= options.fg_threshold:
                if window.label < 1:
                    raise DataError(f"{self.path}:{window.line}: an object needs a label above 0")
                self.objects.append(window)
            elif window.overlap < options.bg_threshold:
                self.rest.append(window._replace(label=0))
        if self.object_count and not self.objects:
            raise DataError(f"{self.path}: no window's overlap reaches fg_threshold")
        if self.object_count < options.batch_size and not self.rest:
            raise DataError(f"{self.path}: no window's overlap is below bg_threshold")

    def _mean(self, transform: Transform) -> np.ndarray:
        shape, mean = (3, self.crop, self.crop), transform.mean_image
        if mean is None:
            transform.shape(shape)
            return np.broadcast_to(
                transform.mean_values if transform.mean_values.size else 0, shape
            )
        start = max(mean.shape[2] - self.crop, 0) // 2  # Caffe centres both axes by the width
        centre = mean[:, start : start + self.crop, start : start + self.crop]
        if centre.shape != shape:
            raise ShapeError(
                f"{transform.mean_file}: the mean is {shape_text(mean.shape)}, which does not "
                f"cover windows of {shape_text(shape)}"
            )
        return centre

    def raw_batches(self, shard: Shard, place: Place) -> Generator[RawBatch, None, None]:
        pools = [self.rest] * (shard.batch_size - self.object_count)
        pools += [self.objects] * self.object_count
        for position in itertools.count(place.get("position", 0), shard.joint_size):
            items = [
                (pool[int(choice * len(pool))], self.mirror and flip < 0.5)
                for pool, (choice, flip) in zip(pools, shard.chances(position, 2).tolist())
            ]
            yield RawBatch(items, position, {"position": position + shard.joint_size})

    def name(self, item: tuple[ListedWindow, bool]) -> str:
        return f"{self.path}:{item[0].line}"

    def read(self, item: tuple[ListedWindow, bool]) -> Sample:
        window, mirrored = item
        with lists.at_line(self.path, window.image):
            image = self.read_image(self.root + window.image.name, True)
        spans = [window.ys, window.xs]
        has_context = self.padding or self.square
        if has_context:
            spans = self._with_context(spans)
        for (first, last), size in zip(spans, image.shape[1:]):
            if (first >= size or last < 0) if has_context else (first < 0 or last >= size):
                raise DataError(
                    f"{self.name(item)}: the window is outside {window.image.name}, which is "
                    f"{shape_text(image.shape[1:])}"
                )
        rows, target_rows = self._clip(spans[0], image.shape[1], False)
        columns, target_columns = self._clip(spans[1], image.shape[2], mirrored)
        target = np.zeros(self.shapes[0][1:], np.float32)
        area = np.s_[:, target_rows, target_columns]
        if target[area].size:
            warped = images.resize(image[:, rows, columns], target[area].shape[1:])
            target[area] = warped[:, :, ::-1] if mirrored else warped
            target[area] = (target[area] - self.mean[area]) * self.scale
        return Sample(target, window.label)

    def _with_context(self, spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
        """Grow a window so that, once warped, it has `context_pad` pixels around it."""
        halves = [np.float32(last - first + 1) / np.float32(2) for first, last in spans]
        centres = [np.float32(first) + half for (first, _), half in zip(spans, halves)]
        growth = np.float32(self.crop) / np.float32(self.crop - 2 * self.padding)
        reaches = [(max(halves) if self.square else half) * growth for half in halves]
        return [(_nearest(c - reach), _nearest(c + reach)) for c, reach in zip(centres, reaches)]

    def _clip(self, span: tuple[int, int], size: int, mirrored: bool) -> tuple[slice, slice]:
        """Return the part of a span that is inside the image, and where it lands in the crop."""
        first, last = span
        before, after = max(-first, 0), max(last + 1 - size, 0)
        zoom = np.float32(self.crop) / np.float32(last - first + 1)
        start = _nearest(np.float32(after if mirrored else before) * zoom)
        length = _nearest(np.float32(last - first + 1 - before - after) * zoom)
        return slice(first + before, last + 1 - after), slice(start, start + length)


def _nearest(value: np.float32) -> int:
    """Round halves away from zero, as C does. Float32 matters here: it decides the ties."""
    return int(math.copysign(math.floor(abs(float(value)) + 0.5), value))


def read_windows(path: str) -> Iterator[ListedWindow]:
    """Read blocks of: `# index`, a path, channels, height, width, a count and that many windows."""
    lines = iter(lists.read_lines(path, "window file", comments=False))
    words: list[str] = []
    number = 0

    def take(count: int, expected: str) -> list[str]:
        nonlocal number
        while len(words) < count:
            number, line = next(lines, (number, ""))
            if not line:
                raise DataError(f"{path}:{number}: the file ends where it needs {expected}")
            # A path may hold spaces if it has a line to itself.
            words.extend([line] if expected == "a path" else line.split())
        taken, words[:count] = words[:count], []
        return taken

    def numbers(count: int, expected: str) -> list[float]:
        taken = take(count, expected)
        try:
            values = [float(word) for word in taken]
        except ValueError:
            values = [math.nan]
        if not all(abs(value) < 2**24 for value in values):
            raise DataError(f'{path}:{number}: expected {expected}, but found "{" ".join(taken)}"')
        return values

    for number, line in lines:
        if words or not line.startswith("#"):
            raise DataError(f'{path}:{number}: expected "# index", or a higher count of windows')
        words.extend(line[1:].split())
        numbers(1, "an image's index")
        name = lists.file_name(take(1, "a path")[0])
        image = Entry(number, name)
        *_, count = numbers(4, "channels, height, width and a count of windows")
        for _ in range(int(count)):
            label, overlap, x1, y1, x2, y2 = numbers(6, _WINDOW)
            if x2 < x1 or y2 < y1:
                raise DataError(f"{path}:{number}: the window ends before it starts")
            xs, ys = (int(x1), int(x2)), (int(y1), int(y2))
            yield ListedWindow(number, image, int(label), float(np.float32(overlap)), xs, ys)
