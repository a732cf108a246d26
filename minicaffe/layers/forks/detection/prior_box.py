"""PriorBox: SSD's default boxes."""

import math

import numpy as np

from minicaffe.device import View
from minicaffe.layers.base import BaseLayer, Blobs
from minicaffe.layers.forks.detection.boxes import cells
from minicaffe.layers.registry import register
from minicaffe.ops.map import assign
from minicaffe.plan.traits import Layout, Traits
from minicaffe.proto.detection_pb2 import PriorBoxParameter

Pair = tuple[float, float]  # a width and a height, or an x and a y
Box = tuple[Pair, Pair]  # a size, and a shift from its place in the cell, in pixels

SSD, TEXTBOXES, FACEBOXES = map(PriorBoxParameter.Dialect.Value, ("SSD", "TEXTBOXES", "FACEBOXES"))
# In FaceBoxes, where the squares of a min_size lie along each axis.
_FACE_SHIFTS: dict[float, tuple[int, ...]] = {32: (-16, -8, 0, 8), 64: (-16, 0)}
_TELL_THE_FORK = ("dialect", "denser_prior_boxes", "reduce_boxes")


@register("PriorBox")
class PriorBox(BaseLayer):
    """The default boxes of each cell of a feature map, and their variances: 1 x 2 x 4 boxes.

    The bottoms are the map and the image, and only their shapes are used. With OpenCV's `offset_h`
    or `width`, it does as OpenCV does: sizes keep their fractions, and `clip` defaults to true.

    Two forks lay out more boxes from the same fields. TextBoxes repeats each at its cell's lower
    edge, keeps fractions and clips by default. FaceBoxes has 16 squares of size 32 and 4 of size
    64, and each `min_size` square is a pixel smaller. `dialect` can name either. TextBoxes++ has
    `denser_prior_boxes`, which repeats SSD's boxes as TextBoxes does.
    """

    bottoms = (1, 2)
    option_blocks = ("prior_box_param",)
    traits = Traits(layout=Layout.ANY, reads=0, backward_reads=())

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.prior_box_param
        for name in ("min_size", "max_size", "aspect_ratio", "variance", "width", "height"):
            values = getattr(options, name)
            self.require(all(0 < x < math.inf for x in values), f"each {name} must be above 0")
        self.is_opencvs = bool(options.offset_h or options.width)
        self.require(
            not self.is_opencvs or (options.dialect == SSD and not options.denser_prior_boxes),
            "takes OpenCV's offset_h and width, or a dialect or denser_prior_boxes",
        )
        self.follow(options.dialect)
        self.variances = list(options.variance) or [0.1]
        found = len(self.variances)
        self.require(found in (1, 4), f"needs 1 or 4 variances, but has {found}")
        self.stated_image = self._pair("img_size", "img_w", "img_h")
        self.stated_step = self._pair("step", "step_w", "step_h")
        self.require(
            self.stated_image or len(bottom) == 2, "needs the image as a bottom, or img_size"
        )

    def dialects(self) -> list[int]:
        """Return those that the fields allow."""
        options = self.param.prior_box_param
        if self.is_opencvs or any(map(options.HasField, _TELL_THE_FORK)):
            return [options.dialect]
        return [SSD, TEXTBOXES, FACEBOXES] if len(options.min_size) == 1 else [SSD, FACEBOXES]

    def follow(self, dialect: int) -> None:
        """Lay the boxes out in this dialect from the next `reshape` on."""
        options = self.param.prior_box_param
        self.dialect = dialect
        self.keeps_fractions = self.is_opencvs or dialect == TEXTBOXES  # SSD drops them
        self.clips = options.clip if options.HasField("clip") else self.keeps_fractions
        self.offsets = self._offsets()
        self.boxes = self._listed_boxes() if options.width or options.height else self._boxes()
        self._laid_out: dict[object, View] = {}

    def _offsets(self) -> list[Pair]:
        options = self.param.prior_box_param
        if not (options.offset_w or options.offset_h):
            is_doubled = options.denser_prior_boxes or self.dialect == TEXTBOXES
            return [(options.offset, options.offset), (options.offset, 1)][: 1 + is_doubled]
        self.require(not options.HasField("offset"), "takes offset, or offset_h and offset_w")
        self.require(
            len(options.offset_h) == len(options.offset_w), "needs an offset_w for each offset_h"
        )
        return list(zip(options.offset_w, options.offset_h))

    def _listed_boxes(self) -> list[Box]:
        options = self.param.prior_box_param
        self.require(
            not (options.min_size or options.max_size or options.aspect_ratio),
            "takes width and height, or min_size, max_size and aspect_ratio",
        )
        self.require(len(options.width) == len(options.height), "needs a width for each height")
        return [(size, (0, 0)) for size in zip(options.width, options.height)]

    def _boxes(self) -> list[Box]:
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
        boxes: list[Box] = []
        as_used = float if self.keeps_fractions else int
        for index, side in enumerate(map(as_used, options.min_size)):
            boxes += self._first_squares(side / 2 if options.reduce_boxes else side)
            sizes = [(side * math.sqrt(ratio), side / math.sqrt(ratio)) for ratio in ratios]
            if options.max_size:
                largest = options.max_size[index]
                self.require(
                    largest > side, f"max_size {largest:g} must be above min_size {side:g}"
                )
                square = math.sqrt(side * as_used(largest))
                sizes.insert(0, (square, square))
            boxes += [(size, (0, 0)) for size in sizes]
        return boxes

    def _first_squares(self, side: float) -> list[Box]:
        if self.dialect != FACEBOXES:
            return [((side, side), (0, 0))]
        shifts = _FACE_SHIFTS.get(side, (0,))
        return [((side - 1, side - 1), (x, y)) for y in shifts for x in shifts]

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
        grid = bottom[0].width, bottom[0].height
        top[0].reshape(1, 2, 4 * len(self.boxes) * len(self.offsets) * math.prod(grid))
        self._geometry = grid, self.stated_image or (bottom[1].width, bottom[1].height)

    def priors(self) -> View:
        """Return the top's values, which are worked out once for each size of the bottoms."""
        if self._geometry not in self._laid_out:
            self._laid_out = {self._geometry: View.of(self._lay_out(*self._geometry))}
        return self._laid_out[self._geometry]

    def _lay_out(self, grid: tuple[int, int], image: Pair) -> np.ndarray:
        places = cells(grid[1], grid[0]).reshape(-1, 1, 1, 2) + self.offsets
        centres = places * (self.stated_step or np.divide(image, grid))
        sizes, shifts = np.swapaxes(self.boxes, 0, 1)[:, :, None]  # each at each offset in turn
        centres, halves = centres + shifts, sizes / 2
        corners = np.concatenate([centres - halves, centres + halves], axis=-1) / (*image, *image)
        priors = np.empty((2, *corners.shape), np.float32)
        priors[0] = corners.clip(0, 1) if self.clips else corners
        priors[1] = self.variances
        return priors.reshape(1, 2, -1)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        assign(top[0].values, self.priors())

    def flops(self, bottom: Blobs, top: Blobs) -> int:
        return 0
