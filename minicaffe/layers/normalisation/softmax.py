"""Softmax."""

from minicaffe.layers.base import BaseLayer, Blobs, Flags
from minicaffe.layers.registry import register
from minicaffe.ops.softmax import softmax, softmax_gradient
from minicaffe.plan.traits import Traits


@register("Softmax")
class Softmax(BaseLayer):
    """Turns the scores along `axis` into probabilities."""

    option_blocks = ("softmax_param",)
    traits = Traits(in_place=True, backward_reads=("top",))

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        self.axis = bottom[0].axis(self.param.softmax_param.axis)
        self.shape = bottom[0].around(self.axis)
        top[0].reshape(bottom[0].shape)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        softmax(top[0].values.reshape(*self.shape), bottom[0].values.reshape(*self.shape))

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if propagate_down[0]:
            views = (bottom[0].grads, top[0].grads, top[0].values)
            softmax_gradient(*(view.reshape(*self.shape) for view in views))
