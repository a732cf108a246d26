"""PriorBox: SSD's default boxes."""

import math

import numpy as np

from minicaffe.layers.base import BaseLayer, Blobs
from minicaffe.layers.registry import register

Pair = tuple[float, float]  # a width and a height


@register("PriorBox")
class PriorBox(BaseLayer):
    """The default boxes of each cell of a feature map, and their variances: 1 x 2 x 4 boxes.

    The bottoms are the map and the image, and only their shapes are used.
    """

    bottoms = (1, 2)
    option_blocks = ("prior_box_param",)
    backward_reads = ()

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.prior_box_param
        for name in ("min_size", "max_size", "aspect_ratio", "variance"):
            values = getattr(options, name)
            self.require(all(0 < x < math.inf for x in values), f"each {name} must be above 0")
        self.sizes = self._box_sizes()
        self.variances = list(options.variance) or [0.1]
        found = len(self.variances)
        self.require(found in (1, 4), f"needs 1 or 4 variances, but has {found}")
        self._image = self._pair("img_size", "img_w", "img_h")
        self._step = self._pair("step", "step_w", "step_h")
        self.require(self._image or len(bottom) == 2, "needs the image as a bottom, or img_size")
        self._laid_out: dict[object, np.ndarray] = {}
        self._written: object = None

    def _box_sizes(self) -> list[Pair]:
        options = self.param.prior_box_param
        self.require(options.min_size, "needs a min_size")
        self.require(
            len(options.max_size) in (0, len(options.min_size)),
            f"has {len(options.max_size)} max_size(s), but needs none or {len(options.min_size)}",
        )
        ratios: list[float] = []
        for ratio in options.aspect_ratio:
            if all(abs(ratio - known) >= 1e-6 for known in (1, *ratios)):
                ratios += (ratio, 1 / ratio) if options.flip else (ratio,)
        sizes: list[Pair] = []
        for index, side in enumerate(map(int, options.min_size)):  # SSD drops the fractions
            squares = [side / 2 if options.reduce_boxes else side]
            if options.max_size:
                largest = options.max_size[index]
                self.require(largest > side, f"max_size {largest:g} must be above min_size {side}")
                squares.append(math.sqrt(side * int(largest)))
            sizes += [(square, square) for square in squares]
            sizes += [(side * math.sqrt(ratio), side / math.sqrt(ratio)) for ratio in ratios]
        return sizes

    def _pair(self, both: str, width: str, height: str) -> Pair | None:
        options = self.param.prior_box_param
        given = [name for name in (both, width, height) if options.HasField(name)]
        if not given:
            return None
        self.require(
            given in ([both], [width, height]), f"takes either {both}, or both {height} and {width}"
        )
        pair = getattr(options, given[0]), getattr(options, given[-1])
        self.require(min(pair) > 0, f"{' and '.join(given)} must be above 0")
        return pair

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        for blob in bottom:
            is_image = len(blob.shape) <= 4 and blob.height and blob.width
            self.require_shape(is_image, "N x C x H x W, with rows and columns", blob)
        cells = bottom[0].width, bottom[0].height
        top[0].reshape(1, 2, 4 * len(self.sizes) * math.prod(cells))
        self._geometry = cells, self._image or (bottom[1].width, bottom[1].height)

    def priors(self) -> np.ndarray:
        """Return the top's values, which are worked out once for each size of the bottoms."""
        if self._geometry not in self._laid_out:
            self._laid_out = {self._geometry: self._lay_out(*self._geometry)}
        return self._laid_out[self._geometry]

    def _lay_out(self, cells: Pair, image: Pair) -> np.ndarray:
        options = self.param.prior_box_param
        grid = np.stack(np.meshgrid(np.arange(cells[0]), np.arange(cells[1])), axis=-1)
        centres = (grid.reshape(-1, 1, 2) + options.offset) * (
            self._step or np.divide(image, cells)
        )
        halves = np.divide(self.sizes, 2)
        corners = np.concatenate([centres - halves, centres + halves], axis=-1) / (*image, *image)
        priors = np.empty((2, *corners.shape), np.float32)
        priors[0] = corners.clip(0, 1) if options.clip else corners
        priors[1] = self.variances
        return priors.reshape(1, 2, -1)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        memory = top[0].values.memory
        if self._written != (self._geometry, memory, memory.version):  # else they are still there
            top[0].values.send(self.priors())
            self._written = self._geometry, memory, memory.version

    def flops(self, bottom: Blobs, top: Blobs) -> int:
        return 0
