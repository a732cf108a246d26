"""InfogainLoss: cross-entropy in which each true class has its own row of gains."""

from minicaffe.blob import Blob
from minicaffe.device import View
from minicaffe.formats.blobs import read_binaryproto
from minicaffe.layers.base import Blobs, Flags
from minicaffe.layers.losses.base import LossOnSoftmax
from minicaffe.layers.registry import register
from minicaffe.ops.map import Map
from minicaffe.ops.reduce import Reduce, total

_LOSS = Reduce("-share * gain * vlog(vmax(p, 1e-20f))")
_GRADIENT = Map("dx = weight * share * (p * gain_sum - gain)")


@register("InfogainLoss")
class InfogainLoss(LossOnSoftmax):
    """-1/Z times the sum of H[label, k] log softmax(scores)[k].

    Bottoms: raw scores, labels and, unless `source` names its file, the K x K matrix H.
    Tops: the loss and, optionally, the probabilities.
    """

    bottoms = (2, 3)
    option_blocks = ("infogain_loss_param", "loss_param")

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.infogain_loss_param
        super().setup(bottom, top)
        self.make_softmax(bottom[0], options.axis)
        self.require(
            not self.param.loss_param.HasField("normalize"),
            "loss_param.normalize is deprecated; normalization replaces it",
        )
        self.matrix = Blob()
        if len(bottom) == 2:
            self.require(
                options.source, "needs H: give infogain_loss_param.source or a third bottom"
            )
            values = read_binaryproto(options.source, "infogain matrix")
            self.matrix.reshape(values.shape)
            self.matrix.values.write(values)
        elif options.source:
            self.warn("infogain_loss_param.source has no effect, as H is the third bottom")

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        super().reshape(bottom, top)
        classes, matrix = self.labels.classes, self._matrix(bottom)
        wanted = f"a matrix H of {classes} x {classes} values for scores of {classes} classes"
        self.require_shape(matrix.count == classes**2, wanted, matrix)
        self.gains = View.zeros(*self.labels.shape)  # each position's row of H
        self.gain_sums = View.zeros(*self.labels.values.shape)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        p = self.run_softmax(bottom)
        self.labels.gather_rows(self.gains, self._matrix(bottom).values)
        _LOSS(top[0].values, share=self.normaliser.share, gain=self.gains, p=p)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if propagate_down[0]:
            total(self.gain_sums, x=self.gains)
            _GRADIENT(
                dx=bottom[0].grads.reshape(*self.labels.shape),
                weight=top[0].grads,
                share=self.normaliser.share,
                p=self.kept_probabilities(top),
                gain_sum=self.gain_sums,
                gain=self.gains,
            )

    def _matrix(self, bottom: Blobs) -> Blob:
        return bottom[2] if len(bottom) == 3 else self.matrix
