"""Layers that pool each region of interest to one size: ROIPooling and PSROIPooling."""

import math

import numpy as np

from minicaffe.blob import Blob
from minicaffe.errors import DataError
from minicaffe.layers.base import BaseLayer, Blobs, Flags
from minicaffe.layers.forks.detection.boxes import round_away
from minicaffe.layers.registry import register
from minicaffe.ops import regions
from minicaffe.plan.traits import Traits


class RegionPooling(BaseLayer):
    """A layer on features and on regions, which are rows of (image, x1, y1, x2, y2) in pixels.

    The host lays out the bins: a GPU's looser division could move an edge by a whole cell.
    """

    bottoms = (2, 2)
    traits = Traits(backward_reads=(), on_host=True)

    def declare(self, rows: int, columns: int, scale: float) -> None:
        self.require(0 < scale < math.inf, f"needs a spatial_scale above 0, not {scale:g}")
        self.grid, self.scale = (rows, columns), np.float32(scale)
        self.bins = Blob()

    def edges(self, first: np.ndarray, last: np.ndarray, count: int) -> tuple[np.ndarray, ...]:
        """Return the starts and stops, in cells, of `count` bins from pixel `first` to `last`."""
        raise NotImplementedError

    def reshape_top(self, bottom: Blobs, top: Blobs, channels: int) -> None:
        features, rois = bottom
        self.require_shape(len(features.shape) == 4, "features of N x C x H x W", features)
        top[0].reshape(rois.num, channels, *self.grid)
        self.bins.reshape(rois.num, 1 + 2 * sum(self.grid))

    def lay_out_bins(self, bottom: Blobs) -> None:
        (images, _, height, width), rois = bottom[0].shape, bottom[1]
        # Only now: until a script reshapes them, the regions may be a placeholder of any width.
        self.require_shape(rois.count == 5 * rois.num, "regions of 5 values each", rois)
        image, x1, y1, x2, y2 = rois.values.read().reshape(-1, 5, 1).swapaxes(0, 1)
        for number in image[~np.isin(image, np.arange(images))][:1]:
            raise DataError(f"found a region on image {number:g}, but there are {images} image(s)")
        parts = [image]
        for first, last, count, size in zip((y1, x1), (y2, x2), self.grid, (height, width)):
            with np.errstate(all="ignore"):
                edges = np.stack(self.edges(first, last, count), axis=-1)
            parts.append(np.nan_to_num(edges).clip(0, size).reshape(len(image), 2 * count))
        self.bins.values.send(np.concatenate(parts, axis=1))

    def has_gradient(self, bottom_index: int) -> bool:
        return bottom_index == 0


@register("ROIPooling")
class ROIPooling(RegionPooling):
    """The maximum of each of `pooled_h` x `pooled_w` bins of each region, as in Fast R-CNN."""

    option_blocks = ("roi_pooling_param",)

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.roi_pooling_param
        self.require(options.pooled_h and options.pooled_w, "needs pooled_h and pooled_w above 0")
        self.declare(options.pooled_h, options.pooled_w, options.spatial_scale)
        self.winners = Blob()

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        self.reshape_top(bottom, top, bottom[0].channels)
        self.winners.reshape(top[0].shape)

    def edges(self, first: np.ndarray, last: np.ndarray, count: int) -> tuple[np.ndarray, ...]:
        first, last = round_away(first * self.scale), round_away(last * self.scale)
        cuts = np.maximum(last - first + 1, 1) / count * np.arange(count + 1, dtype=np.float32)
        return first + np.floor(cuts[:, :-1]), first + np.ceil(cuts[:, 1:])

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        self.lay_out_bins(bottom)
        winners = self.winners.values if self.runs_backward else None
        regions.max_of_bins(top[0].values, winners, bottom[0].values, self.bins.values)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if propagate_down[0]:
            dx, dy = bottom[0].grads, top[0].grads
            regions.max_of_bins_gradient(dx, dy, self.winners.values, self.bins.values)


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
        self.reshape_top(bottom, top, self.outputs)

    def edges(self, first: np.ndarray, last: np.ndarray, count: int) -> tuple[np.ndarray, ...]:
        start, end = round_away(first) * self.scale, (round_away(last) + 1) * self.scale
        step = np.maximum(end - start, np.float32(0.1)) / count
        cuts = start + step * np.arange(count + 1, dtype=np.float32)
        return np.floor(cuts[:, :-1]), np.ceil(cuts[:, 1:])

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        self.lay_out_bins(bottom)
        regions.mean_of_bins(top[0].values, bottom[0].values, self.bins.values)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if propagate_down[0]:
            regions.mean_of_bins_gradient(bottom[0].grads, top[0].grads, self.bins.values)
