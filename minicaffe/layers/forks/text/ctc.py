"""Connectionist temporal classification: the losses of nets that spell without an alignment."""

from minicaffe.layers.base import BaseLayer, Blobs, Flags
from minicaffe.layers.losses.base import Loss
from minicaffe.layers.registry import register
from minicaffe.ops.forks import ctc

STEPS_FIRST = "steps x sequences x classes"


def sizes_of_scores(layer: BaseLayer, bottom: Blobs, axes: str, blank: int) -> tuple[int, ...]:
    """Return the first bottom's three sizes. The last counts the classes, with the blank."""
    scores = bottom[0]
    fits = len(scores.shape) >= 3 and scores.around(2)[2] == 1
    layer.require_shape(fits, f"scores of {axes}", scores)
    layer.require_shape(max(blank, 0) < scores.height, f"a class {blank} for the blank", scores)
    return scores.shape[:3]


def require_rows_of_labels(layer: BaseLayer, bottom: Blobs, sequences: int) -> None:
    wanted = f"a row of labels for each of the {sequences} sequences"
    layer.require_shape(bottom[1].shape[:1] == (sequences,), wanted, *bottom)


@register("WarpCTCLoss")
class WarpCTCLoss(Loss):
    """The mean over N sequences of -log of the chance that T x N x C raw scores spell the target.

    A path takes one class at each step, and spells what is left once repeats are merged and the
    class `blank_index` is dropped. A target that cannot fit costs 0. As in the forks, the gradient
    is not divided by N. After the scores come one, two or three more bottoms:

    - N x L labels, padded with the blank.
    - T x N markers, whose first 0 after step 0 ends a sequence, and L x N labels that end at a
      negative value. If the blank is class 0, label k stands for class k + 1.
    - N numbers of steps, N target lengths, and L x N labels.

    In the last two forms, a `blank_index` of -1 means class 0, as in ChWick's fork.
    """

    bottoms = (2, 4)
    option_blocks = ("ctc_loss_param",)
    blank_fields = ("blank_index", "blank_label")  # its own fork's, then the other's

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        super().setup(bottom, top)
        options, self.form = self.param.ctc_loss_param, ctc.Form(len(bottom))
        field = next(filter(options.HasField, self.blank_fields), self.blank_fields[0])
        self.blank = getattr(options, field)
        if self.blank == -1 and self.form is not ctc.Form.PADDED:
            self.blank = 0
        self.require(self.blank >= 0, f"{field} must be a class's number, but is {self.blank}")
        self.fault = ctc.fault_for(self.definition.describe())

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        steps, sequences, classes = sizes_of_scores(self, bottom, STEPS_FIRST, self.blank)
        scores, labels = bottom[0], bottom[-1]
        if self.form is ctc.Form.PADDED:
            require_rows_of_labels(self, bottom, sequences)
            longest = labels.around(0)[2]
        else:
            fits = labels.channels == sequences and labels.around(1)[2] == 1
            wanted = f"a column of labels for each of the {sequences} sequences"
            self.require_shape(fits, wanted, scores, labels)
            longest = labels.num
        for blob in bottom[1:-1]:
            if self.form is ctc.Form.MARKED:
                fits = blob.num == steps and blob.count == steps * sequences
                self.require_shape(fits, "steps x sequences markers", scores, blob)
            else:
                wanted = f"one length for each of the {sequences} sequences"
                self.require_shape(blob.count == sequences, wanted, scores, blob)
        self.paths = ctc.Paths((steps, sequences, classes), longest, self.blank)
        top[0].reshape()

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        self.paths.read_targets(self.form, [blob.values for blob in bottom[1:]], self.fault)
        self.paths.mean_cost(top[0].values, bottom[0].values)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if propagate_down[0]:
            self.paths.gradient(bottom[0].grads, bottom[0].values, top[0].grads)


@register("CtcLoss")
class CtcLoss(WarpCTCLoss):
    """WarpCTCLoss on scores and N x L labels, which are padded with the class `blank_label`.

    `time_step` and `alphabet_size` must be the scores' T and C.
    """

    bottoms = (2, 2)
    blank_fields = WarpCTCLoss.blank_fields[::-1]

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.ctc_loss_param
        steps, classes = options.time_step, options.alphabet_size
        self.require(steps and classes, "needs a time_step and an alphabet_size above 0")
        wanted = f"scores of time_step ({steps}) x sequences x alphabet_size ({classes})"
        self.require_shape(bottom[0].shape[:3:2] == (steps, classes), wanted, bottom[0])
        super().reshape(bottom, top)
