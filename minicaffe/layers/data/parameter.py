"""Parameter."""

from minicaffe.layers.base import BaseLayer, Blobs, Flags
from minicaffe.layers.registry import register
from minicaffe.ops.map import add, assign
from minicaffe.plan.traits import Traits


@register("Parameter")
class Parameter(BaseLayer):
    """Offers a learned parameter of `shape` as a blob. It starts at zero."""

    bottoms = (0, 0)
    option_blocks = ("parameter_param",)
    traits = Traits(backward_reads=())

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        self.add_param(self.param.parameter_param.shape.dim)

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        top[0].reshape(self.blobs[0].shape)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        assign(top[0].values, self.blobs[0].values)  # a copy, which later layers may overwrite

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if grads := self.param_grads(0):
            add(grads, grads, top[0].grads)
