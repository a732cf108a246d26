"""The small layers with which LiteFlowNet turns distances into weights."""

from minicaffe.device import View, scratch
from minicaffe.layers.activation import Activation, in_base_e
from minicaffe.layers.base import BaseLayer, Blobs, Flags
from minicaffe.layers.registry import register
from minicaffe.ops.map import Map
from minicaffe.ops.reduce import Reduce, dot, maximum
from minicaffe.plan.traits import Traits

_ROOT = Map("y = vsqrt(x)")
_NORM_GRADIENT = Map("dx = y > 0.0f ? dy * x / y : 0.0f")
_EXP_BELOW = Map("y = vexp(shift + scale * (x - largest))")
_COUNT_LARGEST = Reduce("x == largest ? 1.0f : 0.0f")
_EXP_BELOW_GRADIENT = Map("dx = scale * (dy * y - (x == largest ? total / ties : 0.0f))")


@register("NegSquare")
class NegSquare(Activation):
    """-x²."""

    function = Map("y = -x * x")
    gradient = Map("dx = -2.0f * x * dy")


class AcrossChannels(BaseLayer):
    """A layer that looks at all the channels of each position."""

    traits = Traits(backward_reads=("bottom", "top"))

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        self.require_shape(len(bottom[0].shape) >= 2, "at least two axes", bottom[0])
        self.outer, self.channels, self.inner = bottom[0].around(1)

    def by_channel(self, *views: View) -> list[View]:
        return [view.reshape(self.outer, view.shape[1], self.inner) for view in views]


@register("ChannelNorm")
class ChannelNorm(AcrossChannels):
    """The length of each position's vector of channels, as one channel."""

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        super().reshape(bottom, top)
        top[0].reshape(self.outer, 1, *bottom[0].shape[2:])

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        y, x = self.by_channel(top[0].values, bottom[0].values)
        dot(y, x=x, y=x)
        _ROOT(y=y, x=y)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if propagate_down[0]:
            dx, dy, x, y = self.by_channel(
                bottom[0].grads, top[0].grads, bottom[0].values, top[0].values
            )
            _NORM_GRADIENT(dx=dx, dy=dy, x=x, y=y)


@register("ExpMax")
class ExpMax(AcrossChannels):
    """Exp, with its `base`, `scale` and `shift`, of x less the largest channel at its position."""

    option_blocks = ("expmax_param",)

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.expmax_param
        self.numbers = in_base_e(options.base, options.scale, options.shift)

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        super().reshape(bottom, top)
        top[0].reshape(bottom[0].shape)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        y, x = self.by_channel(top[0].values, bottom[0].values)
        with scratch(self.outer, 1, self.inner) as largest:
            maximum(largest, x=x)
            _EXP_BELOW(y=y, x=x, largest=largest, **self.numbers)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if not propagate_down[0]:
            return
        dx, dy, x, y = self.by_channel(
            bottom[0].grads, top[0].grads, bottom[0].values, top[0].values
        )
        with scratch(3, self.outer, 1, self.inner) as room:
            largest, ties, total = room[0], room[1], room[2]
            maximum(largest, x=x)
            _COUNT_LARGEST(ties, x=x, largest=largest)
            dot(total, x=dy, y=y)
            known = {"largest": largest, "ties": ties, "total": total}
            _EXP_BELOW_GRADIENT(dx=dx, dy=dy, x=x, y=y, scale=self.numbers["scale"], **known)
