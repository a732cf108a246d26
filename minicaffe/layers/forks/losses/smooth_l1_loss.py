"""SmoothL1Loss, the box loss of Fast and Faster R-CNN."""

from minicaffe.device import View
from minicaffe.layers.base import Blobs, Flags
from minicaffe.layers.loss import Loss
from minicaffe.layers.registry import register
from minicaffe.ops.map import Map
from minicaffe.ops.reduce import Reduce

_GAP = "(inner * (a - b))"
_LOSS = Reduce(
    f"outer * (vabs({_GAP}) < knee ? 0.5f * {_GAP} * {_GAP} / knee : vabs({_GAP}) - 0.5f * knee)"
)
_GRADIENT = Map(f"dx = share * weight * outer * inner * vmax(vmin({_GAP} / knee, 1.0f), -1.0f)")
_ONE = View.of([1])


@register("SmoothL1Loss")
class SmoothL1Loss(Loss):
    """The sum over N of a cost of a - b that is quadratic within 1 / `sigma`^2, and linear beyond.

    A third bottom weights the differences, and a fourth the costs.
    """

    bottoms = (2, 4)
    option_blocks = ("smooth_l1_loss_param",)

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        super().setup(bottom, top)
        sigma = self.param.smooth_l1_loss_param.sigma
        self.require(sigma > 0, f"sigma must be above 0, but is {sigma:g}")
        self.knee = 1 / sigma**2

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        super().reshape(bottom, top)
        for blob in bottom[1:]:
            fits = (blob.num, blob.count) == (bottom[0].num, bottom[0].count)
            self.require_shape(fits, "equally many samples and values", bottom[0], blob)
        self.share = 1 / max(bottom[0].num, 1)

    def has_gradient(self, bottom_index: int) -> bool:
        return bottom_index < 2

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        _LOSS(top[0].values, scale=self.share, **self._operands(bottom))

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        for blob, wanted, share in zip(bottom, propagate_down, (self.share, -self.share)):
            if wanted:
                dx = blob.grads.reshape(-1)
                _GRADIENT(dx=dx, share=share, weight=top[0].grads, **self._operands(bottom))

    def _operands(self, bottom: Blobs) -> dict[str, View | float]:
        views = [*(blob.values.reshape(-1) for blob in bottom), _ONE, _ONE]
        return {**dict(zip(("a", "b", "inner", "outer"), views)), "knee": self.knee}
