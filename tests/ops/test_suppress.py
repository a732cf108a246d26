"""Greedy suppression against a loop that takes one box at a time."""

import numpy as np
import pytest

from minicaffe.ops.forks.suppress import suppress


def overlap(a, b):
    shared = np.prod((np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2])).clip(0))
    return shared and shared / (np.prod(a[2:] - a[:2]) + np.prod(b[2:] - b[:2]) - shared)


def reference(boxes, labels, threshold, limit, eta):
    taken, thresholds = [], dict.fromkeys(labels, threshold)
    for index, (box, label) in enumerate(zip(boxes.astype(float), labels)):
        rivals = (boxes[other] for other in taken if labels[other] == label)
        if len(taken) < limit and all(overlap(box, rival) <= thresholds[label] for rival in rivals):
            taken.append(index)
            thresholds[label] *= eta if thresholds[label] > 0.5 else 1
    return taken


@pytest.mark.parametrize("by_label", [False, True])
@pytest.mark.parametrize(
    ("count", "threshold", "limit", "eta"),
    [(0, 0.3, 5, 1), (1, 0.3, 5, 1), (17, 0, 99, 1), (150, 0.3, 11, 1), (150, 0.8, 999, 0.9)],
)
def test_the_boxes_that_are_taken(family, count, threshold, limit, eta, by_label):
    draw = np.random.default_rng(count)
    corners, labels = draw.random((count, 2)), draw.integers(3, size=count)
    boxes = np.hstack([corners, corners + draw.uniform(0.3, 1, (count, 2))]).astype(np.float32)
    boxes[5::16, 2:] = boxes[5::16, :2]  # these have no area
    arguments = (boxes, np.sort(labels) if by_label else labels, threshold, limit, eta)
    assert suppress(*arguments).tolist() == reference(*arguments)
