"""Cross-entropies: SoftmaxWithLoss, MultinomialLogisticLoss and SigmoidCrossEntropyLoss."""

import math

import numpy as np

from minicaffe.device import View
from minicaffe.layers.base import Blobs, Flags
from minicaffe.layers.losses.base import Loss, LossOnSoftmax, Normaliser, labels_for
from minicaffe.layers.registry import register
from minicaffe.ops.map import Map, multiply
from minicaffe.ops.reduce import Reduce
from minicaffe.proto.caffe_pb2 import LossParameter

# The floor keeps a probability of zero from giving an infinite loss.
_NEGATIVE_LOG = Reduce("-share * vlog(vmax(p, lowest))")
LOWEST = float(np.finfo(np.float32).tiny)


@register("SoftmaxWithLoss")
class SoftmaxWithLoss(LossOnSoftmax):
    """-1/Z times the sum of log softmax(scores)[label]. A second top gets the probabilities.

    From forks: a third top gets each position's cost, not divided by Z (R-FCN), and with
    `weight_by_label_freqs` each cost is multiplied by its label's `class_weighting` (SegNet).
    """

    tops = (1, 3)
    option_blocks: tuple[str, ...] = ("softmax_param", "loss_param")
    weighs_classes = True
    _GRADIENT = Map("dx = label < 0.0f ? 0.0f : weight * share * (k == label ? p - 1.0f : p)")

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        super().setup(bottom, top)
        self.make_softmax(bottom[0], self.class_axis())
        options, weights = self.param.loss_param, list(self.param.loss_param.class_weighting)
        self.class_weights = View.of(weights) if options.weight_by_label_freqs else None
        if self.class_weights:
            is_sound = all(0 <= weight < math.inf for weight in weights)
            self.require(is_sound, "class_weighting must be finite, and cannot be negative")
        elif weights:
            self.warn("class_weighting has no effect without weight_by_label_freqs: true")

    def class_axis(self) -> int:
        return self.param.softmax_param.axis

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        super().reshape(bottom, top)
        self.picked = View.zeros(*self.labels.values.shape)
        self.shares = self.normaliser.share  # of each position's cost in the loss
        if self.class_weights:
            count = self.class_weights.count
            wanted = f"as many classes as there are values of class_weighting, {count}"
            self.require_shape(count == self.labels.classes, wanted, bottom[0])
            self.shares = View.zeros(*self.picked.shape)
        for blob in top[2:]:
            blob.reshape(bottom[1].shape)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        self.labels.pick(self.picked, self.run_softmax(bottom), otherwise=1)
        if self.class_weights:
            self.labels.weigh(self.shares, self.class_weights)
        for blob in top[2:]:
            costs = blob.values.reshape(*self.picked.shape)
            weights = self.shares if self.class_weights else 1
            _NEGATIVE_LOG(costs, share=weights, p=self.picked, lowest=LOWEST)
        if self.class_weights:
            multiply(self.shares, self.shares, self.normaliser.share)
        self.sum_costs(top[0].values)

    def sum_costs(self, loss: View) -> None:
        _NEGATIVE_LOG(loss, share=self.shares, p=self.picked, lowest=LOWEST)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if propagate_down[0]:
            self.write_gradient(top, bottom, self.shares)

    def write_gradient(self, top: Blobs, bottom: Blobs, shares: View) -> None:
        """Give each position its share of the gradient of -log softmax(scores)[label]."""
        self._GRADIENT(
            dx=bottom[0].grads.reshape(*self.labels.shape),
            label=self.labels.values,
            k=self.labels.numbers,
            weight=top[0].grads,
            share=shares,
            p=self.kept_probabilities(top),
        )


@register("MultinomialLogisticLoss")
class MultinomialLogisticLoss(Loss):
    """The mean of -log p[label] over rows of probabilities."""

    traits = Loss.traits._replace(backward_reads=())
    _LOWEST = 1e-20
    _GRADIENT = Map("dx = k == label ? -weight * share / vmax(p, lowest) : 0.0f")

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        super().reshape(bottom, top)
        self.labels = labels_for(self, bottom, (1, len(bottom[0].shape)), None)
        self.picked = View.zeros(*self.labels.values.shape)
        self.operands = {"p": self.picked, "share": View.of(1 / max(bottom[0].num, 1))}

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        self.labels.check(bottom[1].values)
        self.labels.pick(self.picked, bottom[0].values, otherwise=1)
        _NEGATIVE_LOG(top[0].values, **self.operands, lowest=self._LOWEST)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if propagate_down[0]:
            self._GRADIENT(
                dx=bottom[0].grads.reshape(*self.labels.shape),
                label=self.labels.values,
                k=self.labels.numbers,
                weight=top[0].grads,
                lowest=self._LOWEST,
                **self.operands,
            )


@register("SigmoidCrossEntropyLoss")
class SigmoidCrossEntropyLoss(Loss):
    """The cross-entropy between sigmoid(scores) and targets from 0 to 1. Z is the batch size."""

    option_blocks = ("loss_param",)
    head = "Sigmoid"
    _LOSS = Reduce(
        "t == ignored ? 0.0f : share * (vmax(x, 0.0f) - x * t + vlog(1.0f + vexp(-vabs(x))))"
    )
    _GRADIENT = Map("dx = t == ignored ? 0.0f : weight * share * (1.0f / (1.0f + vexp(-x)) - t)")

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        super().setup(bottom, top)
        self.normaliser = Normaliser(self.param.loss_param, LossParameter.BATCH_SIZE)

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        super().reshape(bottom, top)
        self.require_shape(bottom[0].count == bottom[1].count, "a target for each score", *bottom)
        self.normaliser.reshape(*bottom[0].around(0)[1:])

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        self.normaliser.count(bottom[1].values)
        self._LOSS(top[0].values, **self._operands(bottom))

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if propagate_down[0]:
            dx = bottom[0].grads.reshape(-1)
            self._GRADIENT(dx=dx, weight=top[0].grads, **self._operands(bottom))

    def _operands(self, bottom: Blobs) -> dict[str, View | float]:
        ignored = self.normaliser.ignored
        return {
            "x": bottom[0].values.reshape(-1),
            "t": bottom[1].values.reshape(-1),
            "share": self.normaliser.share,
            "ignored": math.nan if ignored is None else ignored,  # nothing equals a NaN
        }
