"""FocalLoss."""

from minicaffe.device import View, scratch
from minicaffe.layers.base import Blobs, Flags
from minicaffe.layers.losses.base import require_finite
from minicaffe.layers.losses.probabilities import LOWEST, SoftmaxWithLoss
from minicaffe.layers.registry import register
from minicaffe.ops.map import Map
from minicaffe.ops.reduce import Reduce

_FOCUS, _LOG = "vpow(vmax(1.0f - q, 0.0f), gamma)", "vlog(vmax(q, lowest))"
_LOSS = Reduce(f"-share * alpha * {_FOCUS} * {_LOG}")
_STEEPNESS = f"{_FOCUS} * (1.0f - gamma * q * {_LOG} / (1.0f - q))"
_SLOPE = Map(f"slope = q >= 1.0f ? 0.0f : share * alpha * {_STEEPNESS}")


@register("FocalLoss")
class FocalLoss(SoftmaxWithLoss):
    """-`alpha`/Z times the sum of (1 - q)^`gamma` log q, with q = softmax(scores)[label].

    One `alpha` serves all classes. `loss_param` and the second top are as in SoftmaxWithLoss.
    """

    tops = (1, 2)
    option_blocks = ("focal_loss_param", "softmax_param", "loss_param")

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.focal_loss_param
        require_finite(self, options, "alpha", "gamma")
        self.require(min(options.alpha, options.gamma) >= 0, "alpha and gamma cannot be negative")
        self.numbers = {"alpha": options.alpha, "gamma": options.gamma, "lowest": LOWEST}
        super().setup(bottom, top)

    def class_axis(self) -> int:
        own = self.param.focal_loss_param
        return own.axis if own.HasField("axis") else super().class_axis()

    def sum_costs(self, loss: View) -> None:
        _LOSS(loss, share=self.shares, q=self.picked, **self.numbers)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if propagate_down[0]:
            with scratch(*self.picked.shape) as slopes:
                _SLOPE(slope=slopes, share=self.shares, q=self.picked, **self.numbers)
                self.write_gradient(top, bottom, slopes)
