"""Inputs for the detection layers, and suppression written as plainly as it can be."""

import numpy as np

from tests.support.nets import normal


def ssd_inputs(images=2, priors=300, classes=4, shared=True, offsets=4):
    random = np.random.default_rng(priors)
    starts = random.uniform(-0.1, 0.7, (priors, 2))
    boxes = np.hstack([starts, starts + random.uniform(0.2, 0.5, (priors, 2))])
    variances = np.tile([0.1, 0.1, 0.2, 0.2], priors)
    offsets = normal(images, priors * offsets * (1 if shared else classes))
    scores = random.random((images, priors * classes), np.float32)
    return offsets, scores, np.array([[boxes.ravel(), variances]], np.float32)


def rpn_inputs(anchors):
    scores = np.random.default_rng(anchors).random((1, 2 * anchors, 5, 6), np.float32)
    return scores, normal(1, 4 * anchors, 5, 6) / 2, np.array([[80, 96, 1.5, 0.5]], np.float32)


def overlap(a, b, extra):
    def area(x1, y1, x2, y2):
        return max(x2 - x1 + extra, 0) * max(y2 - y1 + extra, 0)

    shared = area(max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3]))
    return shared and shared / (area(*a) + area(*b) - shared)


def suppressed(candidates, threshold, extra=0, eta=1):
    """Thin out (score, box) pairs, which come best first."""
    kept = []
    for score, box in candidates:
        if all(overlap(box, other, extra) <= threshold for _, other in kept):
            kept.append((score, box))
            threshold *= eta if threshold > 0.5 else 1
    return kept
