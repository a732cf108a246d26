"""MNC's layers on masks: MaskPooling and MaskResize."""

import numpy as np

from minicaffe.blob import Blob
from minicaffe.device import View
from minicaffe.layers.base import BaseLayer, Blobs, Flags
from minicaffe.layers.registry import register
from minicaffe.ops.forks.roi_sampling import sample_grid, sample_grid_gradient
from minicaffe.ops.map import multiply
from minicaffe.ops.reduce import dot
from minicaffe.plan.traits import Traits


@register("MaskPooling")
class MaskPooling(BaseLayer):
    """Multiplies features of N x C x H x W by a mask of N x 1 x H x W."""

    bottoms = (2, 2)

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        features, mask = bottom
        self.require_shape(
            len(features.shape) == 4 and mask.shape == (features.num, 1, *features.shape[2:]),
            "features of N x C x H x W and a mask of N x 1 x H x W",
            *bottom,
        )
        top[0].reshape(features.shape)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        multiply(top[0].values, bottom[0].values, bottom[1].values)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if propagate_down[1]:
            dot(bottom[1].grads, x=top[0].grads, y=bottom[0].values)
        if propagate_down[0]:
            multiply(bottom[0].grads, top[0].grads, bottom[1].values)


@register("MaskResize")
class MaskResize(BaseLayer):
    """Bilinear resizing to `output_height` x `output_width`, with the top left corners aligned.

    A point more than half a cell past the last row or column gives 0.
    """

    option_blocks = ("mask_resize_param",)
    traits = Traits(backward_reads=(), on_host=True)

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.mask_resize_param
        self.sizes = (options.output_height, options.output_width)
        self.require(all(self.sizes), "needs output_height and output_width above 0")
        self.table = Blob(1 + sum(self.sizes))

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        self.require_four_axes(bottom[0])
        top[0].reshape(*bottom[0].shape[:2], *self.sizes)

    def points(self, height: int, width: int) -> list[np.ndarray]:
        """Return where each of the top's rows, and each of its columns, lies in the bottom."""
        return [np.arange(new) * old / new for old, new in zip((height, width), self.sizes)]

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        self.table.values.send(np.concatenate([[0], *self.points(*bottom[0].shape[2:])]))
        sample_grid(_one_image(top[0].values), _one_image(bottom[0].values), self.table.values)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if propagate_down[0]:
            dx, dy = _one_image(bottom[0].grads), _one_image(top[0].grads)
            sample_grid_gradient(dx, dy, self.table.values)


def _one_image(view: View) -> View:
    images, channels, height, width = view.shape
    return view.reshape(1, images * channels, height, width)
