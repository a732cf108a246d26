"""SmoothL1Loss, the box loss of Fast and Faster R-CNN."""

from minicaffe.device import View
from minicaffe.layers.base import Blobs, Flags
from minicaffe.layers.losses.base import Loss, Normaliser
from minicaffe.layers.registry import register
from minicaffe.ops.map import Map
from minicaffe.ops.reduce import Reduce
from minicaffe.proto.caffe_pb2 import LossParameter

_GAP = "(inner * (a - b))"
_LOSS = Reduce(
    f"outer * (vabs({_GAP}) < knee ? 0.5f * {_GAP} * {_GAP} / knee : vabs({_GAP}) - 0.5f * knee)"
)
_GRADIENT = Map(f"dx = share * weight * outer * inner * vmax(vmin({_GAP} / knee, 1.0f), -1.0f)")
_ONE = View.of([1])
_DIVISOR_FIELDS = ("normalization", "normalize", "pre_fixed_normalizer")


@register("SmoothL1Loss")
class SmoothL1Loss(Loss):
    """The sum over N of a cost of a - b that is quadratic within 1 / `sigma`^2, and linear beyond.

    A third bottom weights the differences, and a fourth the costs.

    R-FCN's form divides by the Z of `loss_param`, which is N H W by default, and has a second top
    for the costs summed over the channels.
    """

    bottoms, tops = (2, 4), (1, 2)
    option_blocks: tuple[str, ...] = ("smooth_l1_loss_param", "loss_param")

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        super().setup(bottom, top)
        sigma, options = self.sigma(), self.param.loss_param
        self.require(sigma > 0, f"sigma must be above 0, but is {sigma:g}")
        self.knee = 1 / sigma**2
        is_rfcns = self.is_rfcns(bottom, top)
        for field, _ in options.ListFields():
            if field.name == "ignore_label" or (field.name in _DIVISOR_FIELDS and not is_rfcns):
                self.warn(f"loss_param.{field.name} has no effect on this form of the layer")
        by_batch = LossParameter(normalization=LossParameter.BATCH_SIZE)
        self.normaliser = Normaliser(options if is_rfcns else by_batch, may_be_fixed=True)

    def sigma(self) -> float:
        return self.param.smooth_l1_loss_param.sigma

    def is_rfcns(self, bottom: Blobs, top: Blobs) -> bool:
        options = self.param.loss_param
        if len(top) == 2 or options.normalization == LossParameter.PRE_FIXED:
            return True
        is_faster_rcnns = len(bottom) == 4 or self.param.HasField("smooth_l1_loss_param")
        return not is_faster_rcnns and any(map(options.HasField, _DIVISOR_FIELDS))

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        super().reshape(bottom, top)
        for blob in bottom[1:]:
            fits = (blob.num, blob.count) == (bottom[0].num, bottom[0].count)
            self.require_shape(fits, "equally many samples and values", bottom[0], blob)
        self.shape = samples, _, positions = bottom[0].around(1)
        self.share = 1 / self.normaliser.divisor(samples, positions)
        for blob in top[1:]:
            blob.reshape(samples, 1, bottom[0].height, bottom[0].width, *bottom[0].shape[4:])

    def has_gradient(self, bottom_index: int) -> bool:
        return bottom_index < 2

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        _LOSS(top[0].values, scale=self.share, **self._operands(bottom))
        for blob in top[1:]:
            _LOSS(blob.values.reshape(self.shape[0], 1, self.shape[2]), **self._operands(bottom))

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        for blob, wanted, share in zip(bottom, propagate_down, (self.share, -self.share)):
            if wanted:
                dx = blob.grads.reshape(*self.shape)
                _GRADIENT(dx=dx, share=share, weight=top[0].grads, **self._operands(bottom))

    def _operands(self, bottom: Blobs) -> dict[str, View | float]:
        views = [*(blob.values.reshape(*self.shape) for blob in bottom), _ONE, _ONE]
        return {**dict(zip(("a", "b", "inner", "outer"), views)), "knee": self.knee}
