"""Layers that move an image's pixels by a field, and the Grid of their own places."""

import math

import numpy as np

from minicaffe.device import View
from minicaffe.layers.base import BaseLayer, Blobs, Flags
from minicaffe.layers.registry import register
from minicaffe.ops.forks.offset_sampling import Edge, Sampler
from minicaffe.ops.geometry import Geometry
from minicaffe.ops.map import assign
from minicaffe.plan.traits import Traits
from minicaffe.proto.motion_pb2 import FlowWarpParameter


@register("Warp")
class Warp(BaseLayer):
    """Reads an image bilinearly where a field of x and y says. Two forks mean different things.

    In PWC-Net the field is a flow, which is added to each pixel's own place, and what lies beyond
    the outermost pixels is 0. In LiteFlowNet it holds the coordinates, and zeros surround the
    image.
    """

    bottoms = (2, 2)
    option_blocks = ("flow_warp_param",)
    edge_of_flow = Edge.ENDS

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.flow_warp_param
        self.edge = Edge.FADES if options.coordinates else self.edge_of_flow
        self.stride = 0 if options.coordinates else 1
        self.fill = 0.0 if options.fill_value == FlowWarpParameter.ZERO else math.nan

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        shape = bottom[0].shape
        fits = len(shape) == 4 and bottom[1].shape == (shape[0], 2, *shape[2:])
        self.require_shape(fits, "an image, N x C x H x W, and a field, N x 2 x H x W", *bottom)
        top[0].reshape(shape)
        images, channels, *size = shape
        g = Geometry.of(
            images=images,
            groups=1,
            channels=channels,
            outputs=channels,
            size=size,
            out_size=size,
            stride=(self.stride, self.stride),
        )
        self.sampler = Sampler(g, self.edge, x_first=True, fill=self.fill)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        self.sampler.sample(top[0].values, bottom[0].values, bottom[1].values)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        (image, field), dy = bottom, top[0].grads
        if propagate_down[0]:
            self.sampler.data_gradient(image.grads, dy, field.values)
        if propagate_down[1]:
            self.sampler.offset_gradient(field.grads, dy, image.values, field.values)


@register("FlowWarp")
class FlowWarp(Warp):
    """FlowNet 2's Warp by a flow. It repeats the last row and column; outside is `fill_value`."""

    edge_of_flow = Edge.REPEATS


@register("Grid")
class Grid(BaseLayer):
    """Each pixel's own x and y, N x 2 x H x W, from the bottom's shape."""

    traits = Traits(reads=0, backward_reads=())

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        self.numbers = View.zeros(0)

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        shape = bottom[0].shape
        self.require_four_axes(bottom[0])
        top[0].reshape(shape[0], 2, *shape[2:])
        if self.numbers.count < max(shape[2:]):
            self.numbers = View.of(np.arange(max(shape[2:]), dtype=np.float32))

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        y = top[0].values
        assign(y[:, 0], self.numbers[: y.shape[3]])
        assign(y[:, 1], self.numbers[: y.shape[2], None])
