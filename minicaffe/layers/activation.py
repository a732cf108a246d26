"""Functions of one value at a time."""

import math

import numpy as np

from minicaffe.device import View
from minicaffe.errors import DefinitionError
from minicaffe.layers.base import BaseLayer, Blobs, Flags, Stage
from minicaffe.layers.registry import register
from minicaffe.ops.epilogue import Curve, Epilogue
from minicaffe.ops.map import Map
from minicaffe.ops.reduce import Reduce
from minicaffe.plan.traits import Layout, Role, Traits


class Activation(BaseLayer):
    """A layer that is two statements: `function` sets y from x, and `gradient` sets dx from dy.

    The gradient also gets x or y, as `backward_reads` says, and both get the `constants`.
    """

    traits = Traits(layout=Layout.ANY, in_place=True)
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
            known = {"x": bottom[0].values} if "bottom" in self.traits.backward_reads else {}
            known |= {"y": top[0].values} if "top" in self.traits.backward_reads else {}
            self.gradient(dx=bottom[0].grads, dy=top[0].grads, **known, **self.numbers)


RECTIFIER_GRADIENT = Map("dx = side > 0.0f ? dy : slope * dy")


@register("ReLU")
class ReLU(Stage):
    """x where x > 0, and `negative_slope` x elsewhere."""

    option_blocks = ("relu_param",)

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        self.slope = self.param.relu_param.negative_slope
        # The output has the input's sign unless the slope is negative.
        self.refine(backward_reads=("top",) if self.slope >= 0 else ("bottom",))

    def epilogue(self) -> Epilogue:
        return Epilogue(slope=self.slope)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if propagate_down[0]:
            side = self.signs(top, bottom)
            RECTIFIER_GRADIENT(dx=bottom[0].grads, dy=top[0].grads, side=side, slope=self.slope)

    def signs(self, top: Blobs, bottom: Blobs) -> View:
        """Return values that are above 0 where the input was."""
        return (top if "top" in self.traits.backward_reads else bottom)[0].values


_SLOPE_GRADIENT = Reduce("dy * vmin(x, 0.0f)")


@register("PReLU")
class PReLU(BaseLayer):
    """A ReLU whose negative slope is learned: one for each channel, or one if `channel_shared`."""

    option_blocks = ("prelu_param",)
    traits = Stage.traits

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.prelu_param
        self.shared = options.channel_shared
        shape = () if self.shared else (bottom[0].channels,)
        self.add_param(shape, options.filler if options.HasField("filler") else 0.25)
        if self.shared:
            self.refine(role=Role.PLAIN)

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        self.require_shape(len(bottom[0].shape) >= 2, "at least two axes", bottom[0])
        channels = self.blobs[0].count
        self.require_shape(
            self.shared or bottom[0].channels == channels, f"{channels} channels", bottom[0]
        )
        top[0].reshape(bottom[0].shape)
        self.shape = (1, 1, bottom[0].count) if self.shared else bottom[0].around(1)

    def epilogue(self) -> Epilogue:
        return Epilogue(slopes=self.blobs[0].values)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        self.epilogue().apply(*self._planes(top[0].values, bottom[0].values))

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        x, dx, dy = self._planes(bottom[0].values, bottom[0].grads, top[0].grads)
        if grads := self.param_grads(0):
            _SLOPE_GRADIENT(grads.reshape(-1, 1), accumulate=True, dy=dy, x=x)
        if propagate_down[0]:
            RECTIFIER_GRADIENT(dx=dx, dy=dy, side=x, slope=self.blobs[0].values.reshape(-1, 1))

    def _planes(self, *views: View) -> list[View]:
        return [view.reshape(*self.shape) for view in views]


@register("ELU")
class ELU(Stage, Activation):
    """x where x > 0, and `alpha` (e^x - 1) elsewhere."""

    option_blocks = ("elu_param",)
    gradient = Map("dx = x > 0.0f ? dy : dy * alpha * vexp(x)")

    def constants(self) -> dict[str, float]:
        return {"alpha": self.param.elu_param.alpha}

    def epilogue(self) -> Epilogue:
        return Epilogue(slope=self.numbers["alpha"], curve=Curve.ELU)


@register("Sigmoid")
class Sigmoid(Stage, Activation):
    """1 / (1 + e^-x)."""

    option_blocks = ("sigmoid_param",)
    traits = Stage.traits._replace(backward_reads=("top",))
    gradient = Map("dx = dy * y * (1.0f - y)")

    def epilogue(self) -> Epilogue:
        return Epilogue(curve=Curve.SIGMOID)


@register("TanH")
class TanH(Activation):
    """The hyperbolic tangent."""

    option_blocks = ("tanh_param",)
    traits = Activation.traits._replace(backward_reads=("top",))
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
            self.refine(backward_reads=())
        return {"scale": scale, "shift": shift, "power": power}


def _log_of_base(base: float) -> float:
    if base != -1 and not base > 0:
        raise DefinitionError(f"base must be above 0, or -1 for e, but is {base:g}")
    return 1.0 if base == -1 else math.log(base)


def in_base_e(base: float, scale: float, shift: float) -> dict[str, float]:
    """Return the scale and the shift with which e gives the same powers as `base`."""
    factor = _log_of_base(base)
    return {"scale": factor * scale, "shift": factor * shift}


@register("Exp")
class Exp(Activation):
    """`base` to the power (`shift` + `scale` x). A base of -1 stands for e."""

    option_blocks = ("exp_param",)
    traits = Activation.traits._replace(backward_reads=("top",))
    function = Map("y = vexp(shift + scale * x)")
    gradient = Map("dx = dy * y * scale")

    def constants(self) -> dict[str, float]:
        options = self.param.exp_param
        return in_base_e(options.base, options.scale, options.shift)


@register("Log")
class Log(Activation):
    """The logarithm of (`shift` + `scale` x) to the `base`. A base of -1 stands for e."""

    option_blocks = ("log_param",)
    function = Map("y = factor * vlog(shift + scale * x)")
    gradient = Map("dx = dy * factor * scale / (shift + scale * x)")

    def constants(self) -> dict[str, float]:
        options = self.param.log_param
        self.require(options.base != 1, "there is no logarithm to the base 1")
        factor = 1 / _log_of_base(options.base)
        return {"scale": options.scale, "shift": options.shift, "factor": factor}


@register("AbsVal")
class AbsVal(Activation):
    """The absolute value."""

    function = Map("y = vabs(x)")
    gradient = Map("dx = x > 0.0f ? dy : x < 0.0f ? -dy : 0.0f")


@register("BNLL")
class BNLL(Activation):
    """log(1 + e^x), also known as softplus."""

    # 1 + e would round a small e away, so a series takes over there.
    function = Map(
        "const vec e = vexp(-vabs(x)), series = e - e * e * (0.5f - e / 3.0f);"
        "y = vmax(x, 0.0f) + (e < 0.01f ? series : vlog(1.0f + e))"
    )
    gradient = Map("dx = dy / (1.0f + vexp(-x))")


@register("Swish")
class Swish(Activation):
    """x sigmoid(`beta` x)."""

    option_blocks = ("swish_param",)
    function = Map("y = x / (1.0f + vexp(-beta * x))")
    gradient = Map(
        "const vec s = 1.0f / (1.0f + vexp(-beta * x));dx = dy * s * (1.0f + beta * x * (1.0f - s))"
    )

    def constants(self) -> dict[str, float]:
        return {"beta": self.param.swish_param.beta}


@register("Clip")
class Clip(Activation):
    """x, held between `min` and `max`."""

    option_blocks = ("clip_param",)
    function = Map("y = vmax(vmin(x, high), low)")
    gradient = Map("dx = x >= low && x <= high ? dy : 0.0f")

    def constants(self) -> dict[str, float]:
        options = self.param.clip_param
        self.require(options.IsInitialized(), "needs both clip_param.min and clip_param.max")
        self.require(
            options.min <= options.max, f"min {options.min:g} is above max {options.max:g}"
        )
        return {"low": options.min, "high": options.max}


@register("Threshold")
class Threshold(BaseLayer):
    """1 where x > `threshold`, and 0 elsewhere. It has no gradient."""

    option_blocks = ("threshold_param",)
    traits = Activation.traits
    function = Map("y = x > threshold ? 1.0f : 0.0f")

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        self.threshold = self.param.threshold_param.threshold

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        self.function(y=top[0].values, x=bottom[0].values, threshold=self.threshold)
