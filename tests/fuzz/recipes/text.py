"""The layers that read lines of text."""

import math

import numpy as np

from tests.fuzz.recipes.table import block, recipe, without_ties


def _marks(random, shape, _):
    """Each pass starts its sequences anew, as the reference does."""
    return (random.random(shape) < 0.8) * np.sign(np.indices(shape)[0])


@recipe("Lstm", "ContinuationIndicator", axes=(3, 4), most_values=2000)
def lstm(b, kind, x, shape):
    if kind == "Lstm":
        marks = b.new_input(shape[:2], draw=_marks)
    else:
        sizes = block("continuation_indicator", time_step=shape[0], batch_size=shape[1])
        (marks,) = b.add(kind, [], sizes)
        b.closed.add(marks)
    options = block("lstm", num_output=b.pick(1, 5, 9), clipping_threshold=b.pick(None, 0.1))
    b.add("Lstm", [x, marks], options)


@recipe("DenseBlock", axes=(4,), most_values=2000)
def dense_block(b, kind, x, shape):
    # With one channel, the first scale is normalised away, and its gradient is all rounding.
    if shape[1] > 1 and math.prod(shape) > 15 * shape[1]:
        sizes = {"numTransition": b.pick(1, 2), "growthRate": b.pick(2, 5), "use_BC": b.flag()}
        b.add(kind, [without_ties(b, x)], block("denseblock", **sizes))


def _scores(b, x, steps, classes):
    """Return steps x images x classes."""
    (x,) = b.add("InnerProduct", [x], block("inner_product", num_output=steps * classes))
    (x,) = b.add("Reshape", [x], f"reshape_param {{ shape {{ dim: [0, {steps}, {classes}] }} }}")
    return b.add("Permute", [without_ties(b, x)], block("permute", order=[1, 0]))[0]


@recipe("CtcLoss", "WarpCTCLoss", "CTCGreedyDecoder", "LabelsequenceAccuracy")
def on_sequences(b, kind, x, shape):
    if len(shape) < 2 or shape[0] > 6:  # the losses' reference tries every path
        return
    steps, classes = b.pick(1, 3, 4), b.pick(2, 3)
    x, blank = _scores(b, x, steps, classes), b.pick(0, classes - 1)
    if kind == "CTCGreedyDecoder":
        options = block("ctc_decoder", blank_index=blank, ctc_merge_repeated=b.flag())
        b.closed.update(b.add(kind, [x], options))
        return
    options = {
        "CtcLoss": block("ctc_loss", time_step=steps, alphabet_size=classes, blank_label=blank),
        "LabelsequenceAccuracy": block("labelsequence_accuracy", blank_label=blank),
    }
    if kind == "LabelsequenceAccuracy":
        (x,) = b.add("Permute", [x], block("permute", order=[1, 0]))
    b.add(kind, [x, b.new_input([shape[0], b.pick(1, 3)], classes)], options.get(kind, ""))
