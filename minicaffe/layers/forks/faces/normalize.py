"""Normalize: SSD's L2 normalisation."""

from typing import Any

from minicaffe.blob import Blob
from minicaffe.device import View, scratch
from minicaffe.layers.base import BaseLayer, Blobs, Flags
from minicaffe.layers.forks.faces.unit_norm import UnitNorm
from minicaffe.layers.registry import register
from minicaffe.ops.map import Map
from minicaffe.ops.reduce import Reduce, dot
from minicaffe.plan.traits import Layout, Traits
from minicaffe.proto.caffe_pb2 import FillerParameter
from minicaffe.proto.definition import LayerDefinition

_INVERSE_ROOT = Map("x = 1.0f / vsqrt(x + epsilon)")
_NORMALISE = Map("y = x * inverse * scale")
_WEIGHTED_DOT = Reduce("dy * x * weight")
_GRADIENT = Map("dx = inverse * (dy * scale - (x * inverse) * (along * inverse))")


@register("Normalize")
class Normalize(BaseLayer):
    """Divides by the L2 norm over channels, or whole images if `across_spatial`, then scales.

    The scale is learned: one for each channel, or one if `channel_shared`. Without `norm_param` and
    `param`, as in the forks whose layer has no scale, it is not learned and needs no weights.

    The face nets' layer of this name takes `normalize_param`. It has no weights, and divides by the
    "L2" or "L1" norm over channels. Its top has four axes, unless it runs in place. A second top
    gets the norms, and passes a gradient back only with `bp_norm`. `fix_gradient` leaves the
    division out of the gradient.
    """

    option_blocks = ("norm_param",)
    traits = Traits(in_place=True)

    def __new__(cls, definition: LayerDefinition) -> Any:
        param = definition.param
        if param.HasField("normalize_param") or len(param.top) > 1:
            return UnitNorm(definition)
        return super().__new__(cls)

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.norm_param
        self.across_spatial, self.shared = options.across_spatial, options.channel_shared
        self.epsilon = options.eps
        self.require(self.epsilon >= 0, f"eps cannot be negative, but is {self.epsilon:g}")
        filler = options.scale_filler if options.HasField("scale_filler") else 1.0
        if not (self.param.HasField("norm_param") or self.param.param):
            filler = FillerParameter(value=1)
            self.param.param.add(lr_mult=0, decay_mult=0)
        self.add_param(() if self.shared else (bottom[0].channels,), filler)
        self.inverse_norms = Blob()

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        self.shape = images, channels, inner = bottom[0].around(bottom[0].axis(1))
        scales = self.blobs[0].count
        self.require_shape(self.shared or channels == scales, f"{scales} channels", bottom[0])
        self.inverse_norms.reshape(images, 1, 1 if self.across_spatial else inner)
        top[0].reshape(bottom[0].shape)

    def layout(self) -> Layout:
        return Layout.DENSE if self.across_spatial else Layout.EITHER

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        y, x, scale = top[0].values, bottom[0].values, self.blobs[0].values.reshape(-1, 1)
        if y.is_plain and x.is_plain:
            (y, x), inverse = self._planes(y, x), self.inverse_norms.values
        else:
            y, x = (view.transpose((0, 2, 3, 1)) for view in (y, x))
            inverse, scale = self.inverse_norms.values.reshape(*x.shape[:3], 1), scale.T
        dot(inverse, x=x, y=x)
        _INVERSE_ROOT(x=inverse, epsilon=self.epsilon)
        _NORMALISE(y=y, x=x, inverse=inverse, scale=scale)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        x, dx, dy = self._planes(bottom[0].values, bottom[0].grads, top[0].grads)
        inverse, scale = self.inverse_norms.values, self.blobs[0].values.reshape(-1, 1)
        if grads := self.param_grads(0):
            _WEIGHTED_DOT(grads.reshape(-1, 1), accumulate=True, dy=dy, x=x, weight=inverse)
        if propagate_down[0]:
            with scratch(*inverse.shape) as along:
                _WEIGHTED_DOT(along, dy=dy, x=x, weight=scale)
                _GRADIENT(dx=dx, dy=dy, x=x, inverse=inverse, scale=scale, along=along)

    def _planes(self, *views: View) -> list[View]:
        return [view.reshape(*self.shape) for view in views]
