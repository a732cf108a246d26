"""Functions of one value at a time."""

import numpy as np

from minicaffe.device import View
from minicaffe.layers.base import BaseLayer, Blobs, Flags
from minicaffe.layers.registry import register
from minicaffe.ops.epilogue import Epilogue
from minicaffe.ops.map import Map
from minicaffe.ops.reduce import Reduce


class Activation(BaseLayer):
    """A layer that is two statements: `function` sets y from x, and `gradient` sets dx from dy.

    The gradient also gets x or y, as `backward_reads` says, and both get the `constants`.
    """

    works_in_place = True
    function: Map
    gradient: Map

    def constants(self) -> dict[str, float]:
        return {}

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        self.numbers = self.constants()

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        self.function(y=top[0].values, x=bottom[0].values, **self.numbers)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if propagate_down[0]:
            known = {"x": bottom[0].values} if "bottom" in self.backward_reads else {}
            known |= {"y": top[0].values} if "top" in self.backward_reads else {}
            self.gradient(dx=bottom[0].grads, dy=top[0].grads, **known, **self.numbers)


_RECTIFIER_GRADIENT = Map("dx = side > 0.0f ? dy : slope * dy")


@register("ReLU")
class ReLU(BaseLayer):
    """x where x > 0, and `negative_slope` x elsewhere."""

    option_blocks = ("relu_param",)
    works_in_place = True
    epilogue_kind = "rectifier"

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        self.slope = self.param.relu_param.negative_slope
        # The output has the input's sign unless the slope is negative.
        self.backward_reads = ("top",) if self.slope >= 0 else ("bottom",)

    def epilogue(self, channels: int) -> Epilogue:
        return Epilogue(slope=self.slope)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        Epilogue(slope=self.slope).apply(top[0].values, bottom[0].values)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if propagate_down[0]:
            side = (top if self.slope >= 0 else bottom)[0].values
            _RECTIFIER_GRADIENT(dx=bottom[0].grads, dy=top[0].grads, side=side, slope=self.slope)


_SLOPE_GRADIENT = Reduce("dy * vmin(x, 0.0f)")


@register("PReLU")
class PReLU(BaseLayer):
    """A ReLU whose negative slope is learned: one for each channel, or one if `channel_shared`."""

    option_blocks = ("prelu_param",)
    works_in_place = True
    epilogue_kind = "rectifier"

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.prelu_param
        self.shared = options.channel_shared
        shape = () if self.shared else (bottom[0].channels,)
        self.add_param(shape, options.filler if options.HasField("filler") else 0.25)
        if self.shared:
            self.epilogue_kind = None

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        self.require_shape(len(bottom[0].shape) >= 2, "at least two axes", bottom[0])
        channels = self.blobs[0].count
        self.require_shape(
            self.shared or bottom[0].channels == channels, f"{channels} channels", bottom[0]
        )
        top[0].reshape(bottom[0].shape)
        self.shape = (1, 1, bottom[0].count) if self.shared else bottom[0].around(1)

    def epilogue(self, channels: int) -> Epilogue:
        return Epilogue(slopes=self.blobs[0].values)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        self.epilogue(self.shape[1]).apply(*self._planes(top[0].values, bottom[0].values))

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        x, dx, dy = self._planes(bottom[0].values, bottom[0].grads, top[0].grads)
        if grads := self.param_grads(0):
            _SLOPE_GRADIENT(grads.reshape(-1, 1), accumulate=True, dy=dy, x=x)
        if propagate_down[0]:
            _RECTIFIER_GRADIENT(dx=dx, dy=dy, side=x, slope=self.blobs[0].values.reshape(-1, 1))

    def _planes(self, *views: View) -> list[View]:
        return [view.reshape(*self.shape) for view in views]


@register("ELU")
class ELU(Activation):
    """x where x > 0, and `alpha` (e^x - 1) elsewhere."""

    option_blocks = ("elu_param",)
    function = Map("y = x > 0.0f ? x : alpha * (vexp(x) - 1.0f)")
    gradient = Map("dx = x > 0.0f ? dy : dy * alpha * vexp(x)")

    def constants(self) -> dict[str, float]:
        return {"alpha": self.param.elu_param.alpha}


@register("Sigmoid")
class Sigmoid(Activation):
    """1 / (1 + e^-x)."""

    option_blocks = ("sigmoid_param",)
    backward_reads = ("top",)
    function = Map("y = 1.0f / (1.0f + vexp(-x))")
    gradient = Map("dx = dy * y * (1.0f - y)")


@register("TanH")
class TanH(Activation):
    """The hyperbolic tangent."""

    option_blocks = ("tanh_param",)
    backward_reads = ("top",)
    function = Map("y = vtanh(x)")
    gradient = Map("dx = dy * (1.0f - y * y)")


@register("Power")
class Power(Activation):
    """(`shift` + `scale` x) to the `power`."""

    option_blocks = ("power_param",)
    function = Map("y = vpow(shift + scale * x, power)")
    gradient = Map("dx = dy * power * scale * vpow(shift + scale * x, power - 1.0f)")
    _LINEAR = Map("y = shift + scale * x"), Map("dx = dy * scale")

    def constants(self) -> dict[str, float]:
        options = self.param.power_param
        scale, shift, power = options.scale, options.shift, options.power
        if scale == 0 or power == 0:  # a constant, whose gradient is 0 even where the base is
            with np.errstate(all="ignore"):
                scale, shift, power = 0, float(np.float32(shift) ** np.float32(power)), 1
        if power == 1:
            self.function, self.gradient = self._LINEAR
            self.backward_reads = ()
        return {"scale": scale, "shift": shift, "power": power}
