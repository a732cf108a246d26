"""The base of layers that give each region of interest features of one size."""

import math

import numpy as np

from minicaffe.blob import Blob
from minicaffe.errors import DataError, ShapeError, shape_text
from minicaffe.layers.base import BaseLayer, Blobs
from minicaffe.plan.traits import Traits


class RegionLayer(BaseLayer):
    """A layer on features and on regions, which are rows of (image, x1, y1, x2, y2) in pixels.

    The host works out where the kernel reads, in `table`: a GPU's looser division could move an
    edge by a whole cell.
    """

    bottoms = (2, 2)
    traits = Traits(backward_reads=(), on_host=True)

    def declare(self, rows: int, columns: int, scale: float, pad_ratio: float = 0) -> None:
        self.require(rows and columns, "needs pooled_h and pooled_w above 0")
        self.require(0 < scale < math.inf, f"needs a spatial_scale above 0, not {scale:g}")
        self.require(math.isfinite(pad_ratio), f"cannot have a pad_ratio of {pad_ratio:g}")
        self.grid, self.scale, self.pad_ratio = (rows, columns), np.float32(scale), pad_ratio
        self.table = Blob()

    def along_axis(self, first: np.ndarray, last: np.ndarray, count: int, size: int) -> np.ndarray:
        """Return the table's columns for `count` parts from pixel `first` to `last` of a map."""
        raise NotImplementedError

    def reshape_top(self, bottom: Blobs, top: Blobs, *shape: int) -> None:
        features, rois = bottom
        self.require_shape(len(features.shape) == 4, "features of N x C x H x W", features)
        top[0].reshape(rois.num, *shape)

    def lay_out(self, bottom: Blobs) -> None:
        table = np.concatenate(self.table_parts(bottom), axis=1)
        self.table.reshape(table.shape)
        self.table.values.send(table)

    def table_parts(self, bottom: Blobs) -> list[np.ndarray]:
        """Return the table's columns for the images, for the rows and for the columns."""
        (images, _, height, width), rois = bottom[0].shape, bottom[1]
        # Only now: until a script reshapes them, the regions may be a placeholder of any width.
        if rois.count != 5 * rois.num:
            raise ShapeError(
                f"expected regions of 5 values each, but found {shape_text(rois.shape)}. If that "
                "is an input's placeholder, reshape it to K x 5, in a script or with --shape."
            )
        image, x1, y1, x2, y2 = rois.values.read().reshape(-1, 5, 1).swapaxes(0, 1)
        for number in image[~np.isin(image, np.arange(images))][:1]:
            raise DataError(f"found a region on image {number:g}, but there are {images} image(s)")
        parts = [image]
        for first, last, count, size in zip((y1, x1), (y2, x2), self.grid, (height, width)):
            with np.errstate(all="ignore"):
                margin = (last - first + 1) * self.pad_ratio if self.pad_ratio else 0
                parts.append(self.along_axis(first - margin, last + margin, count, size))
        return parts

    def has_gradient(self, bottom_index: int) -> bool:
        return bottom_index == 0
