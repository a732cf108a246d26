"""Convolution over three or more axes, with the signatures of the two-dimensional one.

The leading axes of one image are unfolded: their taps join the channels, and their output
positions become a batch of planes. The weights are already in the order that this needs, so the
two-dimensional kernels do the arithmetic.
"""

import contextlib
import math
from collections.abc import Iterator
from typing import NamedTuple

from minicaffe.blob import MAX_COUNT
from minicaffe.device import View, scratch
from minicaffe.device.view import Shape
from minicaffe.errors import ShapeError
from minicaffe.ops import conv
from minicaffe.ops.epilogue import Epilogue
from minicaffe.ops.geometry import Geometry, Window
from minicaffe.ops.map import assign
from minicaffe.ops.unfold import fold, unfold


class Volume(NamedTuple):
    """The Geometry of the last two axes, and the window and sizes of those before them."""

    plane: Geometry
    window: Window
    sizes: Shape
    out_sizes: Shape

    @property
    def unfolded(self) -> Geometry:
        channels = self.plane.channels * math.prod(self.window.kernel)
        return self.plane._replace(images=math.prod(self.out_sizes), channels=channels)


def forward(y: View, x: View, weights: View, v: Volume, epilogue: Epilogue) -> None:
    planes = y.reshape(v.plane.images, v.plane.groups * v.plane.outputs, -1)
    with epilogue.simplified(planes) as (y, epilogue), _room(v) as room:
        for image in range(v.plane.images):
            unfold(room.columns, _input(x, v, image), v.window)
            conv.forward(room.outputs, room.inputs, _planar(weights, v), v.unfolded, epilogue)
            assign(_output(y, v, image), room.channels)


def data_gradient(dx: View, dy: View, weights: View, v: Volume) -> None:
    with _room(v) as room:
        for image in range(v.plane.images):
            assign(room.channels, _output(dy, v, image))
            conv.data_gradient(room.inputs, room.outputs, _planar(weights, v), v.unfolded)
            fold(_input(dx, v, image), room.columns, v.window)


def weight_gradient(dw: View, dy: View, x: View, v: Volume) -> None:
    """Add to dw."""
    with _room(v) as room:
        for image in range(v.plane.images):
            unfold(room.columns, _input(x, v, image), v.window)
            assign(room.channels, _output(dy, v, image))
            conv.weight_gradient(_planar(dw, v), room.outputs, room.inputs, v.unfolded)


def _input(x: View, v: Volume, image: int) -> View:
    return x.reshape(v.plane.images, -1, *v.sizes, v.plane.pixels)[image]


def _output(y: View, v: Volume, image: int) -> View:
    return y.reshape(v.plane.images, -1, math.prod(v.out_sizes), v.plane.out_pixels)[image]


def _planar(weights: View, v: Volume) -> View:
    return weights.reshape(weights.shape[0], -1, v.plane.kernel_h, v.plane.kernel_w)


class _Room(NamedTuple):
    inputs: View  # as the planes' convolution sees them
    columns: View  # the same, as `unfold` does
    outputs: View  # as the planes' convolution sees them
    channels: View  # the same, in the order of an image


@contextlib.contextmanager
def _room(v: Volume) -> Iterator[_Room]:
    g, axes = v.unfolded, len(v.sizes)
    if (count := g.images * g.groups * g.channels * g.pixels) > MAX_COUNT:
        raise ShapeError(
            f"one volume unfolds to {count} values, but kernels can index only {MAX_COUNT}. "
            "Run the net on smaller pieces of it."
        )
    with (
        scratch(g.images, g.groups * g.channels, g.height, g.width) as inputs,
        scratch(g.images, g.groups * g.outputs, g.out_height, g.out_width) as outputs,
    ):
        columns = inputs.reshape(*v.out_sizes, -1, *v.window.kernel, g.pixels)
        columns = columns.transpose([*range(axes, 2 * axes + 1), *range(axes), 2 * axes + 1])
        channels = outputs.reshape(g.images, -1, g.out_pixels).transpose((1, 0, 2))
        yield _Room(inputs, columns, outputs, channels)
