"""The losses that give R-FCN's online hard example mining a cost for each region."""

from minicaffe.layers.base import Blobs
from minicaffe.layers.forks.losses.smooth_l1_loss import SmoothL1Loss
from minicaffe.layers.losses.probabilities import SoftmaxWithLoss
from minicaffe.layers.registry import register


@register("SoftmaxWithLossOHEM")
class SoftmaxWithLossOHEM(SoftmaxWithLoss):
    """SoftmaxWithLoss, under the name that some forks give to it when it has a third top."""


@register("SmoothL1LossOHEM")
class SmoothL1LossOHEM(SmoothL1Loss):
    """R-FCN's form of SmoothL1Loss, in which `loss_param` always sets Z and `sigma` is 1."""

    bottoms = (2, 3)
    option_blocks = ("loss_param",)

    def is_rfcns(self, bottom: Blobs, top: Blobs) -> bool:
        return True

    def sigma(self) -> float:
        return 1
