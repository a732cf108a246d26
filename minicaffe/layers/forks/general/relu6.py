"""ReLU6."""

from minicaffe.layers.base import Blobs, Flags, Stage
from minicaffe.layers.registry import register
from minicaffe.ops.epilogue import Epilogue
from minicaffe.ops.map import Map

_GRADIENT = Map(
    "const vec rate = side > 0.0f ? 1.0f : slope; dx = rate * side < 6.0f ? rate * dy : 0.0f"
)


@register("ReLU6")
class ReLU6(Stage):
    """A ReLU whose output stops at 6."""

    option_blocks = ("relu6_param",)

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        self.slope = self.param.relu6_param.negative_slope
        # The output has the input's sign unless the slope is negative.
        self.refine(backward_reads=("top",) if self.slope >= 0 else ("bottom",))

    def epilogue(self) -> Epilogue:
        return Epilogue(slope=self.slope, ceiling=6)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if propagate_down[0]:
            side = (top if self.slope >= 0 else bottom)[0].values
            _GRADIENT(dx=bottom[0].grads, dy=top[0].grads, side=side, slope=self.slope)
