"""Mish, YOLOv4's activation."""

from minicaffe.layers.activation import Activation
from minicaffe.layers.registry import register
from minicaffe.ops.map import Map

# tanh(log(1 + e)) is n / (n + 2) with n = e (e + 2), and is 1 in float32 long before x is 20.
_GATE = (
    "const vec held = vmin(x, 20.0f), e = vexp(held), n = e * (e + 2.0f), gate = n / (n + 2.0f);"
)


@register("Mish")
class Mish(Activation):
    """x tanh(log(1 + e^x))."""

    option_blocks = ("mish_param",)
    function = Map(_GATE + "y = x * gate")
    gradient = Map(
        _GATE + "dx = dy * (gate + 4.0f * e * (e + 1.0f) / (n + 2.0f) * held / (n + 2.0f))"
    )
