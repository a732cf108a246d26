"""DiceLoss."""

from minicaffe.device import View
from minicaffe.layers.base import Blobs, Flags
from minicaffe.layers.losses.base import Loss
from minicaffe.layers.registry import register
from minicaffe.ops.map import Map
from minicaffe.ops.reduce import Reduce

_P = "(1.0f / (1.0f + vexp(-x)))"
_U, _V = "(2.0f * overlap + 1e-6f)", "(size + 1e-6f)"
_OVERLAP, _SIZE = Reduce(f"{_P} * t"), Reduce(f"{_P} + t")
_LOSS = Map(f"loss = 1.0f - {_U} / {_V}")
_GRADIENT = Map(f"dx = weight * {_P} * (1.0f - {_P}) * ({_U} / {_V} - 2.0f * t) / {_V}")


@register("DiceLoss")
class DiceLoss(Loss):
    """1 - 2 sum(p t) / (sum(p) + sum(t)), with p = sigmoid(scores) and sums over the whole batch.

    Bottoms: raw scores and targets. This is OrganSegRSTN's layer; other forks use the name for one
    without the sigmoid, or with a sum for each sample or class.
    """

    head = "Sigmoid"

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        super().reshape(bottom, top)
        self.require_shape(bottom[0].count == bottom[1].count, "a target for each score", *bottom)
        self.overlap, self.size = View.zeros(), View.zeros()

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        x, t = (blob.values.reshape(-1) for blob in bottom)
        _OVERLAP(self.overlap, x=x, t=t)
        _SIZE(self.size, x=x, t=t)
        _LOSS(loss=top[0].values, overlap=self.overlap, size=self.size)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if propagate_down[0]:
            x, t = (blob.values.reshape(-1) for blob in bottom)
            dx = bottom[0].grads.reshape(-1)
            _GRADIENT(dx=dx, weight=top[0].grads, x=x, t=t, overlap=self.overlap, size=self.size)
