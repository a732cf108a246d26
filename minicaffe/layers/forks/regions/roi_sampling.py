"""Layers that sample each region of interest on a grid: ROIAlign and ROIWarping."""

import numpy as np

from minicaffe.device import View, scratch
from minicaffe.layers.base import Blobs, Flags
from minicaffe.layers.forks.detection.boxes import round_away
from minicaffe.layers.forks.regions.region_layer import RegionLayer
from minicaffe.layers.registry import register
from minicaffe.ops.forks.roi_sampling import sample_grid, sample_grid_gradient
from minicaffe.ops.reduce import dot
from minicaffe.plan.traits import Traits


class RegionSampling(RegionLayer):
    """A layer whose table holds the positions, in cells, at which it interpolates."""

    extra_points = 0  # along each axis, beyond one for each part

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        sizes = (count + self.extra_points for count in self.grid)
        self.reshape_top(bottom, top, bottom[0].channels, *sizes)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        self.lay_out(bottom)
        sample_grid(top[0].values, bottom[0].values, self.table.values)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if propagate_down[0]:
            sample_grid_gradient(bottom[0].grads, top[0].grads, self.table.values)

    def flops(self, bottom: Blobs, top: Blobs) -> int:
        return 8 * top[0].count


@register("ROIAlign")
class ROIAlign(RegionSampling):
    """Cascade R-CNN's bilinear samples at the corners of `pooled_h` x `pooled_w` bins of a region.

    The top has a row and a column more than that, and a Pooling layer follows. Mask R-CNN's layer
    of this name, which pools by itself, is refused.
    """

    option_blocks = ("roi_pooling_param",)
    extra_points = 1

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.roi_pooling_param
        self.declare(options.pooled_h, options.pooled_w, options.spatial_scale, options.pad_ratio)

    def along_axis(self, first: np.ndarray, last: np.ndarray, count: int, size: int) -> np.ndarray:
        first, last = first * self.scale - 0.5, last * self.scale - 0.5
        points = first + np.arange(count + 1, dtype=np.float32) * (last - first) / count
        return np.where(last > first, points, np.float32("nan"))


@register("ROIWarping")
class ROIWarping(RegionSampling):
    """MNC's `pooled_h` x `pooled_w` bilinear samples of each region, whose corners are rounded.

    The regions get a gradient too, which passes through that rounding as if it were absent.
    """

    option_blocks = ("roi_warping_param",)
    traits = Traits(on_host=True)

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.roi_warping_param
        self.declare(options.pooled_h, options.pooled_w, options.spatial_scale)

    def along_axis(self, first: np.ndarray, last: np.ndarray, count: int, size: int) -> np.ndarray:
        first, last = round_away(first * self.scale), round_away(last * self.scale)
        return first + np.arange(count, dtype=np.float32) * np.maximum(last - first, 0) / count

    def has_gradient(self, bottom_index: int) -> bool:
        return True

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        super().backward(top, propagate_down, bottom)
        if not propagate_down[1]:
            return
        grads = np.zeros((bottom[1].num, 5), np.float32)
        for axis, first in ((2, 2), (3, 1)):  # a region lists x before y
            slopes, points = self._slopes(top[0].grads, bottom, axis)
            has_length = points[:, -1:] > points[:, :1]
            last_share = has_length * np.arange(points.shape[1]) / points.shape[1]
            grads[:, first] = (slopes * (1 - last_share)).sum(axis=1) * self.scale
            grads[:, first + 2] = (slopes * last_share).sum(axis=1) * self.scale
        bottom[1].grads.write(grads.reshape(bottom[1].shape))

    def _slopes(self, dy: View, bottom: Blobs, axis: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the gradient of each row's position (axis 2) or column's, and the positions."""
        parts = self.table_parts(bottom)
        points = parts[axis - 1]
        is_sloped = (points >= 0) & (points < bottom[0].shape[axis] - 1)
        slopes = View.zeros(*(size if i in (0, axis) else 1 for i, size in enumerate(dy.shape)))
        for step, sign in ((0, -1), (1, 1)):  # the cell after a point, less the cell before it
            parts[axis - 1] = np.where(is_sloped, np.floor(points) + step, np.nan)
            with scratch(*dy.shape) as samples:
                sample_grid(samples, bottom[0].values, View.of(np.concatenate(parts, axis=1)))
                dot(slopes, scale=sign, accumulate=True, x=dy, y=samples)
        return slopes.read().reshape(points.shape), points
