"""CenterLoss."""

from minicaffe.device import View, scratch
from minicaffe.layers.base import Blobs, Flags
from minicaffe.layers.losses.base import Loss, labels_for_rows
from minicaffe.layers.registry import register
from minicaffe.ops.gather import add_to_rows, gather_rows
from minicaffe.ops.map import Map, add, assign
from minicaffe.ops.reduce import dot

_GRADIENT = Map("dx = share * weight * gap")
_PULL = Map("pull = -gap / (1.0f + count)")


@register("CenterLoss")
class CenterLoss(Loss):
    """The sum over 2N of the squared distances from features to their classes' learned centres.

    Bottoms: features and labels. As in its fork, a centre's gradient is its summed difference from
    the n samples of its class over 1 + n, whatever the loss weight is.
    """

    option_blocks = ("center_loss_param",)
    traits = Loss.traits._replace(backward_reads=())

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        super().setup(bottom, top)
        options, x = self.param.center_loss_param, bottom[0]
        self.require(options.num_output > 0, "needs a num_output above 0: the number of classes")
        self.axis = x.axis(options.axis)
        features = x.around(self.axis, len(x.shape))[1]
        self.add_param((options.num_output, features), options.center_filler)

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        super().reshape(bottom, top)
        x, (classes, features) = bottom[0], self.blobs[0].shape
        rows, found, _ = x.around(self.axis, len(x.shape))
        self.require_shape(found == features, f"the centres' {features} features, not {found}", x)
        self.labels = labels_for_rows(self, bottom, rows, classes)
        self.gaps, self.share = View.zeros(rows, features), 1 / max(rows, 1)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        gaps, labels = self.gaps, self.labels
        labels.check(bottom[1].values)
        gather_rows(gaps, self.blobs[0].values, labels.values, labels.fault)
        add(gaps, bottom[0].values.reshape(*gaps.shape), gaps, b=-1)
        dot(top[0].values, scale=self.share / 2, x=gaps, y=gaps)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        gaps, labels = self.gaps, self.labels
        if propagate_down[0]:
            dx = bottom[0].grads.reshape(*gaps.shape)
            _GRADIENT(dx=dx, share=self.share, weight=top[0].grads, gap=gaps)
        if grads := self.param_grads(0):
            with scratch(labels.outer, 1) as counts, scratch(*gaps.shape) as pulls:
                self._count_classmates(counts)
                _PULL(pull=pulls, gap=gaps, count=counts)
                add_to_rows(grads, pulls, labels.values)

    def _count_classmates(self, counts: View) -> None:
        """Give each sample the number of samples in its class."""
        labels = self.labels
        with scratch(labels.classes, 1) as by_class:
            assign(by_class, 0)
            assign(counts, 1)
            add_to_rows(by_class, counts, labels.values)
            labels.weigh(counts, by_class)
