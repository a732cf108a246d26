"""Losses on distances and margins: EuclideanLoss, HingeLoss and ContrastiveLoss."""

from minicaffe.blob import Blob
from minicaffe.device import View
from minicaffe.layers.base import Blobs, Flags
from minicaffe.layers.losses.base import Loss, labels_for
from minicaffe.layers.registry import register
from minicaffe.ops.map import Map
from minicaffe.ops.reduce import Reduce
from minicaffe.proto.caffe_pb2 import HingeLossParameter

_SQUARED_DISTANCE = Reduce("(a - b) * (a - b)")
_PULL_ONE = Map("da = share * factor * (a - b)")
_PULL_BOTH = Map("da = share * factor * (a - b); db = -da")


def _rows(view: View) -> View:
    return view.reshape(view.shape[0], view.count // max(view.shape[0], 1))


def _per_sample(blob: Blob) -> float:
    return 1 / max(blob.num, 1)


def _pull(pair: Blobs, propagate_down: Flags, factor: View) -> None:
    """Give each of two blobs `factor` / N times its difference from the other as its gradient."""
    a, b = pair[:2] if propagate_down[0] else pair[1::-1]
    operands = {"da": _rows(a.grads), "a": _rows(a.values), "b": _rows(b.values), "factor": factor}
    if all(propagate_down[:2]):
        _PULL_BOTH(**operands, db=_rows(b.grads), share=_per_sample(a))
    elif any(propagate_down[:2]):
        _PULL_ONE(**operands, share=_per_sample(a))


@register("EuclideanLoss")
class EuclideanLoss(Loss):
    """The sum of (a - b)^2 over 2N, where N is the batch size. Both bottoms get gradients."""

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        super().reshape(bottom, top)
        a, b = (blob.around(0)[2] for blob in bottom)
        self.require_shape(a == b, f"equally many values per sample, not {a} and {b}", *bottom)

    def has_gradient(self, bottom_index: int) -> bool:
        return True

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        a, b = (_rows(blob.values) for blob in bottom)
        _SQUARED_DISTANCE(top[0].values, scale=_per_sample(bottom[0]) / 2, a=a, b=b)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        _pull(bottom, propagate_down, top[0].grads)


@register("HingeLoss")
class HingeLoss(Loss):
    """One class against all: the sum over N of m (L1) or m^2 (L2), with m = max(0, 1 - s score).

    s is +1 for the labelled class and -1 for the others.
    """

    option_blocks = ("hinge_loss_param",)
    _MARGIN = "vmax(k == label ? 1.0f - x : 1.0f + x, 0.0f)"
    _SIGNED_WEIGHT = "(k == label ? -share : share) * weight"
    _L1 = Reduce(_MARGIN), Map(f"dx = {_MARGIN} > 0.0f ? {_SIGNED_WEIGHT} : 0.0f")
    _L2 = Reduce(f"{_MARGIN} * {_MARGIN}"), Map(f"dx = 2.0f * {_MARGIN} * {_SIGNED_WEIGHT}")

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        super().setup(bottom, top)
        is_l1 = self.param.hinge_loss_param.norm == HingeLossParameter.L1
        self.loss, self.gradient = self._L1 if is_l1 else self._L2

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        super().reshape(bottom, top)
        self.labels = labels_for(self, bottom, (1, len(bottom[0].shape)), None)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        self.labels.check(bottom[1].values)
        self.loss(top[0].values, scale=_per_sample(bottom[0]), **self._operands(bottom[0]))

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if propagate_down[0]:
            scores = bottom[0]
            dx, share = scores.grads.reshape(*self.labels.shape), _per_sample(scores)
            self.gradient(dx=dx, weight=top[0].grads, share=share, **self._operands(scores))

    def _operands(self, scores: Blob) -> dict[str, View]:
        x = scores.values.reshape(*self.labels.shape)
        return {"x": x, "k": self.labels.numbers, "label": self.labels.values}


@register("ContrastiveLoss")
class ContrastiveLoss(Loss):
    """For pairs at distance d, the sum over 2N of d^2 if similar, else of max(`margin` - d, 0)^2.

    Bottoms: two sets of features, and N similarities. `legacy_version` uses max(margin - d^2, 0).
    """

    bottoms = (3, 3)
    option_blocks = ("contrastive_loss_param",)
    predictions = 2
    # A similarity counts when it is still not 0 after truncation. d2 is the squared distance.
    _GAP = "vmax(margin - vsqrt(d2), 0.0f)"
    _CURRENT = (
        Reduce(f"vabs(similar) >= 1.0f ? d2 : {_GAP} * {_GAP}"),
        Map(f"factor = weight * (vabs(similar) >= 1.0f ? 1.0f : -{_GAP} / (vsqrt(d2) + 1e-4f))"),
    )
    _LEGACY = (
        Reduce("vabs(similar) >= 1.0f ? d2 : vmax(margin - d2, 0.0f)"),
        Map("factor = vabs(similar) >= 1.0f ? weight : margin > d2 ? -weight : 0.0f"),
    )

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        super().setup(bottom, top)
        options = self.param.contrastive_loss_param
        self.margin = options.margin
        self.loss, self.factor = self._LEGACY if options.legacy_version else self._CURRENT

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        super().reshape(bottom, top)
        a, b, similar = bottom
        flat = a.count == b.count == a.num * a.channels and a.channels == b.channels
        self.require_shape(flat, "two sets of features, both N x C", a, b)
        self.require_shape(similar.count == similar.num == a.num, f"{a.num} similarities", similar)
        self.squared_distances, self.factors = View.zeros(a.num, 1), View.zeros(a.num, 1)

    def has_gradient(self, bottom_index: int) -> bool:
        return bottom_index < 2

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        a, b = (_rows(blob.values) for blob in bottom[:2])
        _SQUARED_DISTANCE(self.squared_distances, a=a, b=b)
        self.loss(top[0].values, scale=_per_sample(bottom[0]) / 2, **self._operands(bottom[2]))

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        self.factor(factor=self.factors, weight=top[0].grads, **self._operands(bottom[2]))
        _pull(bottom, propagate_down, self.factors)

    def _operands(self, similar: Blob) -> dict[str, View | float]:
        similarities = similar.values.reshape(similar.count, 1)
        return {"d2": self.squared_distances, "similar": similarities, "margin": self.margin}
