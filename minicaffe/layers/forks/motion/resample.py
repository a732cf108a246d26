"""Downsample and Resample, with which the nets for optical flow resize images and flows."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from minicaffe.errors import shape_text
from minicaffe.layers.base import Blobs
from minicaffe.layers.host import Arrays, HostLayer
from minicaffe.layers.registry import register
from minicaffe.layers.window import LARGEST_WINDOW, Sizes
from minicaffe.proto.motion_pb2 import ResampleParameter

MOST_MISSING = 1 / 3 + 1e-6  # of the weight in a Downsample. A third still passes, however rounded.


class Taps(NamedTuple):
    """Along one axis, the cells that each output reads and their weights: outputs x taps."""

    cells: np.ndarray
    weights: np.ndarray

    @classmethod
    def around(
        cls, centres: np.ndarray, size: int, radius: float, weight: Callable[..., np.ndarray]
    ) -> "Taps":
        """`weight` takes distances as shares of the radius. Weights are made to add to 1."""
        count = int(min(np.ceil(2 * radius), size))
        firsts = np.clip(np.floor(centres - radius) + 1, 0, size - count).astype(int)
        cells = firsts[:, None] + np.arange(count)
        shares = np.abs(cells - centres[:, None]) / radius
        weights = weight(np.minimum(shares, 1))
        weights[np.abs(weights) < 1e-9] = 0  # or a rounding error might be all the weight there is
        sums = weights.sum(1, keepdims=True)
        heaviest = np.take_along_axis(cells, weights.argmax(1)[:, None], 1)
        # A cell without weight is not read, as it may hold a NaN.
        return cls(np.where(weights != 0, cells, heaviest), weights / np.where(sums, sums, np.inf))


def _triangle(share: np.ndarray) -> np.ndarray:
    return 1 - share


def _cubic(share: np.ndarray) -> np.ndarray:
    """Keys' kernel, with a = -1/2, which reaches two cells."""
    d = 2 * share
    return np.where(d < 1, (1.5 * d - 2.5) * d * d + 1, ((2.5 - 0.5 * d) * d - 4) * d + 2)


class Filtering(HostLayer):
    """A resizing by weighted means, to a second bottom's size or that of its options."""

    bottoms = (1, 2)
    traits = HostLayer.traits._replace(reads=1)
    size_fields: tuple[str, str]

    def taps_for(self, old: Sizes, new: Sizes) -> list[Taps]:
        """Return those of the rows and of the columns."""
        raise NotImplementedError

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = getattr(self.param, self.option_blocks[0])
        self.sizes = tuple(getattr(options, name) for name in self.size_fields)
        names = " and ".join(self.size_fields)
        self.require(
            len(bottom) == 2 or all(0 < size <= LARGEST_WINDOW for size in self.sizes),
            f"needs a second bottom, or {names} from 1 to {LARGEST_WINDOW}",
        )

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        for blob in bottom:
            fits = len(blob.shape) == 4 and all(blob.shape[2:])
            self.require_shape(fits, "N x C x H x W, with rows and columns", blob)
        old, new = bottom[0].shape[2:], bottom[1].shape[2:] if len(bottom) == 2 else self.sizes
        top[0].reshape(*bottom[0].shape[:2], *new)
        self.taps = self.taps_for(old, new)

    def has_gradient(self, bottom_index: int) -> bool:
        return bottom_index == 0

    def compute(self, *bottoms: np.ndarray) -> Arrays:
        return [self.filtered(bottoms[0])]

    def filtered(self, x: np.ndarray) -> np.ndarray:
        for axis, (cells, weights) in zip((2, 3), self.taps):
            factors = weights.T.astype(np.float32).reshape(-1, len(cells), *[1] * (3 - axis))
            y = factors[0] * x.take(cells[:, 0], axis)
            for factor, tap in zip(factors[1:], cells.T[1:]):
                y += factor * x.take(tap, axis)
            x = y
        return x


@register("Downsample")
class Downsample(Filtering):
    """Shrinks to a second bottom's size, or `top_height` x `top_width`, with aligned corners.

    Each output is a mean under a triangle. It leaves NaNs out, and is one if they have more than a
    third of the weight.
    """

    option_blocks = ("downsample_param",)
    size_fields = ("top_height", "top_width")

    def taps_for(self, old: Sizes, new: Sizes) -> list[Taps]:
        taps = []
        for n, m in zip(old, new):
            step = (n - 1) / max(m - 1, 1)
            radius = np.inf if 1 in (n, m) else step  # one cell is the mean of all
            taps.append(Taps.around(np.arange(m) * step, n, radius, _triangle))
        self.require(
            all(weights.any(1).all() for _, weights in taps),
            f"cannot enlarge {shape_text(old)} to {shape_text(new)}; Resample can",
        )
        return taps

    def compute(self, *bottoms: np.ndarray) -> Arrays:
        (x,) = bottoms
        if not (holes := np.isnan(x)).any():
            return [self.filtered(x)]
        missing = self.filtered(holes)
        means = self.filtered(np.where(holes, 0, x)) / (1 - missing)
        return [np.where(missing > MOST_MISSING, np.nan, means)]


@register("Resample")
class Resample(Filtering):
    """Resizes to a second bottom's size, or `height` x `width`: NEAREST, LINEAR or CUBIC.

    With `antialias`, the filter widens as the image shrinks. As in the forks, the result is shifted
    a little if rows and columns change by different factors.
    """

    option_blocks = ("resample_param",)
    size_fields = ("height", "width")

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        super().setup(bottom, top)
        is_area = self.param.resample_param.type == ResampleParameter.AREA
        self.require(not is_area, "has no AREA, and nor do the forks; use LINEAR with antialias")

    def taps_for(self, old: Sizes, new: Sizes) -> list[Taps]:
        options, taps = self.param.resample_param, []
        widens = options.antialias and any(n > m for n, m in zip(old, new))
        for n, m, other_n, other_m in zip(old, new, old[::-1], new[::-1]):
            # Each axis gets the other's half step. One division keeps whole numbers whole.
            ends = (2 * other_m * n * np.arange(m, dtype=float) + other_n * m) / (2 * other_m * m)
            if options.type == ResampleParameter.NEAREST:
                taps.append(Taps(np.minimum(ends, n - 1).astype(int)[:, None], np.ones((m, 1))))
            else:
                is_cubic, scale = options.type == ResampleParameter.CUBIC, n / m if widens else 1
                radius, weight = (2 * scale, _cubic) if is_cubic else (scale, _triangle)
                taps.append(Taps.around(ends - 0.5, n, radius, weight))
        return taps
