"""DeformableConvolution."""

import math

from minicaffe.blob import MAX_COUNT
from minicaffe.device import View, scratch
from minicaffe.errors import shape_text
from minicaffe.layers.base import Blobs, Flags
from minicaffe.layers.convolution import Convolution
from minicaffe.layers.registry import register
from minicaffe.ops import conv
from minicaffe.ops.forks.offset_sampling import Edge, Sampler
from minicaffe.ops.geometry import Geometry
from minicaffe.plan.traits import Traits


@register("DeformableConvolution")
class DeformableConvolution(Convolution):
    """A Convolution whose taps are moved by a second bottom, and read bilinearly.

    That bottom has the top's height and width, and an offset down and one to the right for each tap
    of each `deformable_group` of channels.
    """

    bottoms, tops = (2, 2), (1, 1)
    option_blocks = ("deformable_convolution_param",)

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.deformable_convolution_param
        self.require_four_axes(bottom[0])
        self.require(bottom[0].axis(options.axis) == 1, "needs its channels on axis 1")
        super().setup(bottom[:1], top)
        self.traits, self.is_planar = Traits(), False  # it is fused with nothing
        self.offset_groups = options.deformable_group
        self.require(self.offset_groups, "needs a deformable_group above 0")
        self.require_shape(
            self.channels % self.offset_groups == 0,
            f"channels that deformable_group ({self.offset_groups}) divides",
            bottom[0],
        )

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        super().reshape(bottom[:1], top)
        g, sizes = self.geometry, top[0].shape[2:]
        wanted = (g.images, 2 * self.offset_groups * g.taps, *sizes)
        self.require_shape(
            bottom[1].shape == wanted,
            f"offsets of {shape_text(wanted)}, for a deformable_group of {self.offset_groups}",
            bottom[1],
        )
        self.samples_shape = (g.images, self.channels * g.taps, *sizes)
        self.require_shape(
            math.prod(self.samples_shape) <= MAX_COUNT,
            f"a batch whose taps read at most {MAX_COUNT} values",
            bottom[0],
        )
        shared = g._replace(groups=self.offset_groups, channels=self.channels // self.offset_groups)
        self.sampler = Sampler(shared, Edge.REPEATS, x_first=False)
        # The samples are the channels of a 1 x 1 convolution, in the order that the weights have.
        plane = (g.out_height, g.out_width)
        self.product = Geometry.of(
            images=g.images,
            groups=g.groups,
            channels=g.channels * g.taps,
            outputs=g.outputs,
            size=plane,
            out_size=plane,
        )

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        with scratch(*self.samples_shape) as samples:
            self.sampler.sample(samples, bottom[0].values, bottom[1].values)
            weights = _pointwise(self.blobs[0].values)
            conv.forward(top[0].values, samples, weights, self.product, self.epilogue())

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        (x, offsets), dy = bottom, top[0].grads
        self.add_bias_gradient(top[0], 1)
        with scratch(*self.samples_shape) as samples:
            if grads := self.param_grads(0):
                self.sampler.sample(samples, x.values, offsets.values)
                conv.weight_gradient(_pointwise(grads), dy, samples, self.product)
            if any(propagate_down):
                conv.data_gradient(samples, dy, _pointwise(self.blobs[0].values), self.product)
            if propagate_down[0]:
                self.sampler.data_gradient(x.grads, samples, offsets.values)
            if propagate_down[1]:
                self.sampler.offset_gradient(offsets.grads, samples, x.values, offsets.values)


def _pointwise(weights: View) -> View:
    return weights.reshape(weights.shape[0], -1, 1, 1)
