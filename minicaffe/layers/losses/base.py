"""What the loss layers share: their weight, their labels, and the divisor of their sum."""

import math

from google.protobuf.message import Message

from minicaffe.blob import Blob
from minicaffe.device import View
from minicaffe.errors import DefinitionError
from minicaffe.layers import registry
from minicaffe.layers.base import BaseLayer, Blobs
from minicaffe.ops.labels import Labels
from minicaffe.ops.map import Map
from minicaffe.ops.reduce import Reduce
from minicaffe.plan.traits import Layout, Traits
from minicaffe.proto.caffe_pb2 import LayerParameter, LossParameter

_COUNT_OTHERS = Reduce("label != ignored ? 1.0f : 0.0f")
_INVERT = Map("x = 1.0f / vmax(x, 1.0f)")


class Loss(BaseLayer):
    """A layer whose first top is a scalar with weight 1, unless the definition gives weights.

    `backward` finds the weight in that top's gradient, and leaves it on the device.
    """

    bottoms = (2, 2)
    traits = Traits(layout=Layout.OWN, is_loss=True)
    weighs_classes = False  # whether it reads SegNet's fields of `loss_param`
    predictions = 1  # how many of the first bottoms are the net's own work, and not labels
    head: str | None = None  # the type that turns those into results, where `deploy` drops the loss

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        if not self.param.loss_weight:
            self.param.loss_weight.extend([1] + [0] * (len(top) - 1))
        options = self.param.loss_param
        has_weights = options.weight_by_label_freqs and "loss_param" in self.option_blocks
        if has_weights and not self.weighs_classes:
            self.warn("loss_param.class_weighting has no effect on this type of layer")

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        same = bottom[0].shape and bottom[0].shape[:1] == bottom[1].shape[:1]
        self.require_shape(same, "bottoms with the same batch size", *bottom[:2])
        top[0].reshape()

    def has_gradient(self, bottom_index: int) -> bool:
        return bottom_index == 0


def labels_for(
    layer: BaseLayer, bottom: Blobs, axes: tuple[int, int], ignored: int | None
) -> Labels:
    """Check that the second bottom has a label for each position of the first.

    The classes lie along the axes from `axes[0]` up to `axes[1]`.
    """
    outer, classes, inner = shape = bottom[0].around(*axes)
    layer.require_shape(
        bottom[1].count == outer * inner,
        f"{outer * inner} labels, one class number for each position of the scores",
        *bottom[:2],
    )
    layer.require_shape(classes, "at least one class", bottom[0])
    return Labels(shape, ignored, layer.index_fault("label"))


def labels_for_rows(layer: BaseLayer, bottom: Blobs, rows: int, classes: int) -> Labels:
    """Check that the second bottom has a label for each of the first's rows of features."""
    layer.require_shape(bottom[1].count == rows, f"{rows} labels, one for each sample", *bottom[:2])
    return Labels((rows, classes, 1), None, layer.index_fault("label"))


def require_finite(layer: BaseLayer, options: Message, *fields: str) -> None:
    for name in fields:
        value = getattr(options, name)
        layer.require(math.isfinite(value), f"{name} must be finite, but is {value:g}")


class Normaliser:
    """Reads `loss_param`, and keeps 1 / Z on the device as `share`."""

    def __init__(
        self, options: LossParameter, default: int = LossParameter.VALID, may_be_fixed: bool = False
    ) -> None:
        self.ignored = options.ignore_label if options.HasField("ignore_label") else None
        self.mode = options.normalization if options.HasField("normalization") else default
        if options.HasField("normalize") and not options.HasField("normalization"):
            self.mode = LossParameter.VALID if options.normalize else LossParameter.BATCH_SIZE
        self.fixed = options.pre_fixed_normalizer
        if self.mode == LossParameter.PRE_FIXED and not may_be_fixed:
            raise DefinitionError("only SmoothL1Loss and SmoothL1LossOHEM take PRE_FIXED")
        if not math.isfinite(self.fixed):
            raise DefinitionError(f"pre_fixed_normalizer must be finite, but is {self.fixed:g}")
        self.share = View.zeros()

    def divisor(self, outer: int, inner: int) -> float:
        """Return Z, as it is while no label is ignored."""
        divisors: dict[int, float] = {
            LossParameter.BATCH_SIZE: outer,
            LossParameter.NONE: 1,
            LossParameter.PRE_FIXED: self.fixed,
        }
        return max(divisors.get(self.mode, outer * inner), 1)

    def reshape(self, outer: int, inner: int) -> None:
        self.share.write(1 / self.divisor(outer, inner))

    def count(self, labels: View) -> None:
        """Follow the number of labels that are not ignored, if that is the divisor."""
        if self.mode == LossParameter.VALID and self.ignored is not None:
            _COUNT_OTHERS(self.share, label=labels, ignored=self.ignored)
            _INVERT(x=self.share)


class LossOnSoftmax(Loss):
    """A loss on raw scores. It makes a Softmax layer through the registry, and runs that first."""

    tops = (1, 2)
    traits = Loss.traits._replace(backward_reads=())
    head = "Softmax"

    def make_softmax(self, scores: Blob, axis: int) -> None:
        param = LayerParameter()
        param.CopyFrom(self.param)
        param.softmax_param.axis = self._given_axis = axis
        param.type = "Softmax"
        param.loss_weight[:] = [1]
        self.softmax = registry.create_inner(self, param)
        self.probabilities = Blob()
        self.softmax.attach([scores], [self.probabilities])

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        super().setup(bottom, top)
        self.normaliser = Normaliser(self.param.loss_param)
        if len(top) > 1:
            self.refine(backward_reads=("top",))

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        super().reshape(bottom, top)
        self.softmax.reshape(bottom[:1], [self.probabilities])
        self.axis = axis = bottom[0].axis(self._given_axis)
        self.labels = labels_for(self, bottom, (axis, axis + 1), self.normaliser.ignored)
        self.normaliser.reshape(self.labels.outer, self.labels.inner)
        for blob in top[1:2]:
            blob.reshape(bottom[0].shape)
            blob.share_data(self.probabilities)

    def run_softmax(self, bottom: Blobs) -> View:
        """Check and count the labels, and return the probabilities as outer x classes x inner."""
        self.softmax.forward(bottom[:1], [self.probabilities])
        self.labels.check(bottom[1].values)
        self.normaliser.count(bottom[1].values)
        return self.probabilities.values.reshape(*self.labels.shape)

    def kept_probabilities(self, top: Blobs) -> View:
        """Return them for `backward`. The net guards the second top from in-place layers."""
        blob = top[1] if len(top) > 1 else self.probabilities
        return blob.values.reshape(*self.labels.shape)
