"""Im2col."""

import math

from minicaffe.device import View
from minicaffe.errors import shape_text
from minicaffe.layers.base import BaseLayer, Blobs, Flags
from minicaffe.layers.registry import register
from minicaffe.layers.window import read_window
from minicaffe.ops.unfold import fold, unfold
from minicaffe.plan.traits import Traits


@register("Im2col")
class Im2col(BaseLayer):
    """Copies the values under each window of a convolution into the channels of one position."""

    option_blocks = ("convolution_param",)
    traits = Traits(backward_reads=())

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.convolution_param
        self.axis = bottom[0].axis(options.axis)
        self.window = read_window(options, len(bottom[0].shape) - self.axis - 1)

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        shape, axis, kernel = bottom[0].shape, self.axis, self.window.kernel
        axes = axis + 1 + len(kernel)
        self.require_shape(len(shape) == axes, f"{axes} axes", bottom[0])
        self.planes, self.sizes = math.prod(shape[: axis + 1]), shape[axis + 1 :]
        self.out_sizes = self.window.shrink(self.sizes)
        fits = min(self.out_sizes, default=1) > 0
        self.require_shape(fits, f"room for a kernel of {shape_text(kernel)}", bottom[0])
        top[0].reshape(*shape[:axis], shape[axis] * math.prod(kernel), *self.out_sizes)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        unfold(self._columns(top[0].values), self._planes(bottom[0].values), self.window)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if propagate_down[0]:
            fold(self._planes(bottom[0].grads), self._columns(top[0].grads), self.window)

    def _planes(self, view: View) -> View:
        return view.reshape(self.planes, *self.sizes)

    def _columns(self, view: View) -> View:
        return view.reshape(self.planes, *self.window.kernel, *self.out_sizes)
