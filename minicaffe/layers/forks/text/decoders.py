"""Layers that spell the path of best classes: CTCGreedyDecoder and LabelsequenceAccuracy."""

import numpy as np

from minicaffe.layers.base import Blobs
from minicaffe.layers.forks.text.ctc import STEPS_FIRST, require_rows_of_labels, sizes_of_scores
from minicaffe.layers.host import Arrays, HostLayer
from minicaffe.layers.registry import register


def _best_classes(scores: np.ndarray) -> np.ndarray:
    return scores.reshape(scores.shape[:3]).argmax(2)


def _spelt(path: np.ndarray, blank: int, merges: bool = True) -> np.ndarray:
    is_new = np.diff(path, prepend=-1) != 0 if merges else True
    return path[(path != blank) & is_new]


def _target(labels: np.ndarray, blank: int) -> np.ndarray:
    labels = labels.ravel()
    return labels[np.logical_and.accumulate(labels >= 0) & (labels != blank)]


def _edit_distance(a: np.ndarray, b: np.ndarray) -> int:
    row = places = np.arange(len(b) + 1)
    for item in a:
        row = np.append(row[0] + 1, np.minimum(row[1:] + 1, row[:-1] + (b != item)))
        row = np.minimum.accumulate(row - places) + places  # allows for insertions
    return int(row[-1])


@register("CTCGreedyDecoder")
class CTCGreedyDecoder(HostLayer):
    """Takes the best class at each step of T x N x C scores, merges repeats and drops blanks.

    The top is N x T x 1 x 1, padded with -1. A negative `blank_index` is the last class.

    With N x L labels as a second bottom, the top is 1 x 2 x 1 x 1 instead: 1 less the mean of the
    edit distance over the longer length, and the share of exact matches. A row of labels ends at a
    negative value. As in the fork, two empty sequences do not count as a match.
    """

    bottoms = (1, 2)
    option_blocks = ("ctc_decoder_param",)
    is_discrete = True

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.ctc_decoder_param
        blank, self.merges = options.blank_index, options.ctc_merge_repeated
        steps, sequences, classes = sizes_of_scores(self, bottom, STEPS_FIRST, blank)
        self.blank = blank if blank >= 0 else classes - 1
        if len(bottom) == 2:
            require_rows_of_labels(self, bottom, sequences)
        top[0].reshape(*((1, 2) if len(bottom) == 2 else (sequences, steps)), 1, 1)

    def compute(self, *bottoms: np.ndarray) -> Arrays:
        paths = _best_classes(bottoms[0]).T
        texts = [_spelt(path, self.blank, self.merges) for path in paths]
        if len(bottoms) == 1:
            rows = np.full(paths.shape, -1)
            for row, text in zip(rows, texts):
                row[: len(text)] = text
            return [rows]
        pairs = zip(texts, (_target(labels, self.blank) for labels in bottoms[1]))
        errors = [_edit_distance(a, b) / max(len(a), len(b)) for a, b in pairs if len(a) + len(b)]
        count = max(len(texts), 1)
        return [np.array([1 - sum(errors) / count, errors.count(0) / count])]


@register("LabelsequenceAccuracy")
class LabelsequenceAccuracy(HostLayer):
    """The share of sequences whose best classes spell their labels exactly.

    The scores are N x T x C, with the sequences first, and the labels N x L, padded with the class
    `blank_label`.
    """

    bottoms = (2, 2)
    option_blocks = ("labelsequence_accuracy_param",)
    traits = HostLayer.traits._replace(is_metric=True)
    is_discrete = True

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        self.blank = self.param.labelsequence_accuracy_param.blank_label
        self.require(self.blank >= 0, f"blank_label must be a class's number, but is {self.blank}")
        sequences, *_ = sizes_of_scores(self, bottom, "sequences x steps x classes", self.blank)
        require_rows_of_labels(self, bottom, sequences)
        top[0].reshape()

    def compute(self, *bottoms: np.ndarray) -> Arrays:
        scores, labels = bottoms
        matches = sum(
            np.array_equal(_spelt(path, self.blank), _target(row, self.blank))
            for path, row in zip(_best_classes(scores), labels)
        )
        return [np.array(matches / max(len(scores), 1))]
