"""Convolution and Deconvolution."""

import math
from typing import Any, TypeVar

from minicaffe.device import View
from minicaffe.errors import shape_text
from minicaffe.formats.windows import window_options
from minicaffe.layers.base import Blobs, Flags
from minicaffe.layers.linear import Linear
from minicaffe.layers.registry import register
from minicaffe.layers.window import Sizes, read_window
from minicaffe.ops import conv
from minicaffe.ops.channelwise_cpu import Channelwise, Kind, Prologue
from minicaffe.ops.conv import nd, pixels_cpu
from minicaffe.ops.epilogue import NOTHING, Epilogue
from minicaffe.ops.geometry import Geometry, Window
from minicaffe.plan.traits import Layout, Role

T = TypeVar("T")


@register("Convolution")
class Convolution(Linear):
    """Slides `num_output` learned filters over the axes after `axis`, with groups and dilation.

    Several bottoms of one shape each get a top, from the same filters.
    """

    bottoms: tuple[int, int | None] = (1, None)
    tops: tuple[int, int | None] = (1, None)
    option_blocks = ("convolution_param",)

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = window_options(self.param)
        self.require(len(top) == len(bottom), "needs as many tops as bottoms")
        self.require(options.num_output > 0, "needs a num_output above 0")
        self.axis = bottom[0].axis(options.axis)
        self.window = read_window(options, len(bottom[0].shape) - self.axis - 1)
        self._plane = Window(*map(_two, self.window, (1, 1, 0, 1)))
        self.kernels = conv if len(self.window.kernel) <= 2 else nd
        self.channels, self.outputs = bottom[0].shape[self.axis], options.num_output
        self.groups = self.group_count()
        self.require_shape(self.channels, "at least one channel", bottom[0])
        self.require(self.groups, "needs a group above 0")
        self.require_shape(
            self.channels % self.groups == self.outputs % self.groups == 0,
            f"input channels and a num_output ({self.outputs}) that group {self.groups} divides",
            bottom[0],
        )
        wide, narrow = self.as_convolution(self.channels, self.outputs)
        self.add_param((narrow, wide // self.groups, *self.window.kernel), options.weight_filler)
        self.add_bias(options)
        self.is_planar = self.axis == 1 and len(self.window.kernel) == 2 and len(top) == 1
        if self.axis != 1 or len(top) > 1:
            self.refine(role=Role.PLAIN)
        is_depthwise = self.channels == self.outputs == self.groups
        self.refine(
            is_prologue=is_depthwise,
            takes_prologue=not is_depthwise and self.window[:3] == ((1, 1), (1, 1), (0, 0)),
        )

    def group_count(self) -> int:
        return window_options(self.param).group

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        shape, axis, kernel = bottom[0].shape, self.axis, self.window.kernel
        for blob in bottom[1:]:
            self.require_shape(blob.shape == shape, "bottoms of one shape", bottom[0], blob)
        if len(shape) != axis + 1 + len(kernel) or shape[axis] != self.channels:
            wanted = f"{axis + 1 + len(kernel)} axes, with {self.channels} channels on axis {axis}"
            self.require_shape(False, wanted, bottom[0])
        sizes = shape[axis + 1 :]
        out_sizes = self.out_sizes(sizes)
        if min((*sizes, *out_sizes), default=1) <= 0:
            self.require_shape(False, f"room for a kernel of {shape_text(kernel)}", bottom[0])
        for blob in top:
            blob.reshape(*shape[:axis], self.outputs, *self.top_sizes(out_sizes))

        (channels, sizes), (outputs, out_sizes) = self.as_convolution(
            (self.channels // self.groups, sizes), (self.outputs // self.groups, out_sizes)
        )
        self.images = math.prod(shape[:axis])
        self.geometry: Any = Geometry.of(
            images=self.images,
            groups=self.groups,
            channels=channels,
            outputs=outputs,
            size=_two(sizes),
            out_size=_two(out_sizes),
            kernel=self._plane.kernel,
            stride=self._plane.stride,
            pad=self._plane.pad,
            dilation=self._plane.dilation,
        )
        if self.kernels is nd:
            leading = Window(*(part[:-2] for part in self.window))
            self.geometry = nd.Volume(self.geometry, leading, sizes[:-2], out_sizes[:-2])

    def out_sizes(self, sizes: Sizes) -> Sizes:
        return self.window.shrink(sizes)

    def top_sizes(self, out_sizes: Sizes) -> Sizes:
        return out_sizes

    @staticmethod
    def as_convolution(of_bottom: T, of_top: T) -> tuple[T, T]:
        """Order two things as the input's and the output's of the convolution that is run."""
        return of_bottom, of_top

    def layout(self) -> Layout:
        return conv.layout(self.geometry) if self.is_planar else Layout.DENSE

    def forward_fused(self, y: View, x: View, epilogue: Epilogue) -> None:
        self.kernels.forward(y, x, self.blobs[0].values, self.geometry, epilogue)

    def channelwise(self) -> Channelwise:
        return Channelwise(Kind.DEPTHWISE, self.geometry, self.blobs[0].values)

    def forward_after(self, prologue: Prologue, y: View, x: View, epilogue: Epilogue) -> None:
        pixels_cpu.forward_after(prologue, y, x, self.blobs[0].values, self.geometry, epilogue)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        for x, y, wanted in zip(bottom, top, propagate_down):
            self.add_bias_gradient(y, self.axis)
            if grads := self.param_grads(0):
                inputs, outputs = self.as_convolution(x.values, y.grads)
                self.kernels.weight_gradient(grads, outputs, inputs, self.geometry)
            if wanted:
                self.to_bottom(x.grads, y.grads)

    def to_bottom(self, dx: View, dy: View) -> None:
        self.kernels.data_gradient(dx, dy, self.blobs[0].values, self.geometry)

    def flops(self, bottom: Blobs, top: Blobs) -> int:
        _, narrow = self.as_convolution(bottom[0], top[0])
        return 2 * len(top) * narrow.count * self.blobs[0].around(0)[2]


@register("Deconvolution")
class Deconvolution(Convolution):
    """A Convolution run the other way: each input adds a scaled filter into a larger output."""

    def out_sizes(self, sizes: Sizes) -> Sizes:
        return self.window.grow(sizes)

    @staticmethod
    def as_convolution(of_bottom: T, of_top: T) -> tuple[T, T]:
        return of_top, of_bottom

    def layout(self) -> Layout:
        return Layout.DENSE

    def forward_fused(self, y: View, x: View, epilogue: Epilogue) -> None:
        self.kernels.data_gradient(y, x, self.blobs[0].values, self.geometry)
        planes = y.reshape(self.images, self.outputs, math.prod(y.shape[self.axis + 1 :]))
        epilogue.apply(planes, planes)

    def to_bottom(self, dx: View, dy: View) -> None:
        self.kernels.forward(dx, dy, self.blobs[0].values, self.geometry, NOTHING)


def _two(sizes: Sizes, missing: int = 1) -> Sizes:
    """Return the last two axes. Fewer count as a plane of one row."""
    return (missing,) * (2 - len(sizes)) + sizes[-2:]
