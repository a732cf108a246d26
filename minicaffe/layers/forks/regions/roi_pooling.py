"""Layers that pool each region of interest to one size: ROIPooling and PSROIPooling."""

import math

import numpy as np

from minicaffe.blob import Blob
from minicaffe.layers.base import Blobs, Flags
from minicaffe.layers.forks.detection.boxes import round_away
from minicaffe.layers.forks.regions.region_layer import RegionLayer
from minicaffe.layers.registry import register
from minicaffe.ops.forks import roi_pooling


class RegionPooling(RegionLayer):
    """A layer that cuts each region into bins of whole cells."""

    def edges(self, first: np.ndarray, last: np.ndarray, count: int) -> tuple[np.ndarray, ...]:
        """Return the starts and stops, in cells, of `count` bins from pixel `first` to `last`."""
        raise NotImplementedError

    def along_axis(self, first: np.ndarray, last: np.ndarray, count: int, size: int) -> np.ndarray:
        edges = np.stack(self.edges(first, last, count), axis=-1)
        return np.nan_to_num(edges).clip(0, size).reshape(len(first), 2 * count)


@register("ROIPooling")
class ROIPooling(RegionPooling):
    """The maximum of each of `pooled_h` x `pooled_w` bins of each region, as in Fast R-CNN.

    Cascade R-CNN's `pad_ratio` first widens a region on each side by that share of its size.
    """

    option_blocks = ("roi_pooling_param",)

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.roi_pooling_param
        self.declare(options.pooled_h, options.pooled_w, options.spatial_scale, options.pad_ratio)
        self.winners = Blob()

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        self.reshape_top(bottom, top, bottom[0].channels, *self.grid)
        self.winners.reshape(top[0].shape)

    def edges(self, first: np.ndarray, last: np.ndarray, count: int) -> tuple[np.ndarray, ...]:
        first, last = round_away(first * self.scale), round_away(last * self.scale)
        cuts = np.maximum(last - first + 1, 1) / count * np.arange(count + 1, dtype=np.float32)
        return first + np.floor(cuts[:, :-1]), first + np.ceil(cuts[:, 1:])

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        self.lay_out(bottom)
        winners = self.winners.values if self.runs_backward else None
        roi_pooling.max_of_bins(top[0].values, winners, bottom[0].values, self.table.values)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if propagate_down[0]:
            dx, dy = bottom[0].grads, top[0].grads
            roi_pooling.max_of_bins_gradient(dx, dy, self.winners.values, self.table.values)


@register("PSROIPooling")
class PSROIPooling(RegionPooling):
    """The mean of each of `group_size`^2 bins, each from a channel of its own, as in R-FCN."""

    option_blocks = ("psroi_pooling_param",)

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.psroi_pooling_param
        self.outputs, side = options.output_dim, options.group_size
        self.require(min(self.outputs, side) > 0, "needs output_dim and group_size above 0")
        self.declare(side, side, options.spatial_scale)

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        channels = self.outputs * math.prod(self.grid)
        wanted = f"output_dim x group_size^2 = {channels} channels"
        self.require_shape(bottom[0].channels == channels, wanted, bottom[0])
        self.reshape_top(bottom, top, self.outputs, *self.grid)

    def edges(self, first: np.ndarray, last: np.ndarray, count: int) -> tuple[np.ndarray, ...]:
        start, end = round_away(first) * self.scale, (round_away(last) + 1) * self.scale
        step = np.maximum(end - start, np.float32(0.1)) / count
        cuts = start + step * np.arange(count + 1, dtype=np.float32)
        return np.floor(cuts[:, :-1]), np.ceil(cuts[:, 1:])

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        self.lay_out(bottom)
        roi_pooling.mean_of_bins(top[0].values, bottom[0].values, self.table.values)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if propagate_down[0]:
            roi_pooling.mean_of_bins_gradient(bottom[0].grads, top[0].grads, self.table.values)
