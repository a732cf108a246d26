"""Accuracy."""

from minicaffe.device import View
from minicaffe.layers.base import BaseLayer, Blobs
from minicaffe.layers.losses.base import labels_for
from minicaffe.layers.registry import register
from minicaffe.ops.map import Map
from minicaffe.ops.reduce import Reduce
from minicaffe.plan.traits import Traits

# Of equal scores the later class ranks first, as in Caffe 1.0. A NaN loses to everything.
_RANK = Reduce("x < own || (x == own && k <= label) ? 0.0f : 1.0f")
_COUNT = Reduce("label >= lowest && label <= highest && rank < limit ? 1.0f : 0.0f")
_DIVIDE = Map("hits = hits / vmax(count, 1.0f)")


@register("Accuracy")
class Accuracy(BaseLayer):
    """The share of positions whose label is among the `top_k` best scores along `axis`.

    A second top gets that share for each class.
    """

    bottoms, tops = (2, 2), (1, 2)
    option_blocks = ("accuracy_param",)
    traits = Traits(backward_reads=(), is_metric=True)

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.accuracy_param
        self.axis = axis = bottom[0].axis(options.axis)
        ignored = options.ignore_label if options.HasField("ignore_label") else None
        self.labels = labels = labels_for(self, bottom, (axis, axis + 1), ignored)
        self.top_k = options.top_k
        self.require(self.top_k > 0, "top_k must be at least 1")
        self.require_shape(self.top_k <= labels.classes, f"{self.top_k} classes or more", bottom[0])
        self.own, self.ranks = (View.zeros(*labels.values.shape) for _ in range(2))
        self.counts = View.zeros(labels.classes, 1)
        self.all_classes = View.of(0), View.of(labels.classes)
        top[0].reshape()
        for blob in top[1:]:
            blob.reshape(labels.classes)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        labels, scores = self.labels, bottom[0].values.reshape(*self.labels.shape)
        labels.check(bottom[1].values)
        labels.pick(self.own, scores, otherwise=0)
        _RANK(self.ranks, x=scores, own=self.own, k=labels.numbers, label=labels.values)
        self._share(top[0].values, self.counts[0, 0], *self.all_classes)
        for blob in top[1:]:
            self._share(blob.values.reshape(-1, 1), self.counts, labels.numbers, labels.numbers)

    def _share(self, hits: View, count: View, lowest: View, highest: View) -> None:
        """Work out the accuracy over the labels from `lowest` to `highest`."""
        for out, limit in ((hits, self.top_k), (count, self.labels.classes + 1)):
            label, rank = self.labels.values, self.ranks
            _COUNT(out, label=label, lowest=lowest, highest=highest, rank=rank, limit=limit)
        _DIVIDE(hits=hits, count=count)
