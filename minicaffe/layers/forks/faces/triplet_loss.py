"""TripletLoss."""

from minicaffe.device import View
from minicaffe.layers.base import Blobs, Flags
from minicaffe.layers.losses.base import Loss, require_finite
from minicaffe.layers.registry import register
from minicaffe.ops.map import Map
from minicaffe.ops.reduce import Reduce

_EXCESS = Reduce("(a - p) * (a - p) - (a - n) * (a - n)")
_LOSS = Reduce("vmax(excess + margin, 0.0f)")
_GRADIENT = Map("dx = excess + margin >= 1e-9f ? share * weight * (u - v) : 0.0f")


@register("TripletLoss")
class TripletLoss(Loss):
    """The sum over 2N of max(`margin` + |a - p|^2 - |a - n|^2, 0).

    Bottoms: anchors, positives and negatives. Other forks' layers of this name, which take one
    bottom or four, are refused.
    """

    bottoms = (3, 3)
    option_blocks = ("triplet_loss_param",)
    predictions = 3

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        super().setup(bottom, top)
        require_finite(self, self.param.triplet_loss_param, "margin")
        self.margin = self.param.triplet_loss_param.margin

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        super().reshape(bottom, top)
        self.shape = bottom[0].around(0)[1:]
        fits = all(blob.around(0)[1:] == self.shape for blob in bottom)
        self.require_shape(fits, "equally many samples and features in all three bottoms", *bottom)
        self.excess, self.share = View.zeros(bottom[0].num, 1), 1 / max(bottom[0].num, 1)

    def has_gradient(self, bottom_index: int) -> bool:
        return True

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        a, p, n = (blob.values.reshape(*self.shape) for blob in bottom)
        _EXCESS(self.excess, a=a, p=p, n=n)
        _LOSS(top[0].values, scale=self.share / 2, excess=self.excess, margin=self.margin)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        a, p, n = (blob.values.reshape(*self.shape) for blob in bottom)
        for blob, wanted, (u, v) in zip(bottom, propagate_down, ((n, p), (p, a), (a, n))):
            if wanted:
                _GRADIENT(
                    dx=blob.grads.reshape(*self.shape),
                    excess=self.excess,
                    margin=self.margin,
                    share=self.share,
                    weight=top[0].grads,
                    u=u,
                    v=v,
                )
