"""Decides which priors answer for which of an image's boxes, and what they should predict."""

import heapq

import numpy as np

from minicaffe.layers.forks.detection import boxes
from minicaffe.proto.detection_pb2 import PriorBoxParameter

UNMATCHED, IGNORED = -1, -2
_LEAST_OVERLAP = np.float32(1e-6)


def match(
    truth: np.ndarray, candidates: np.ndarray, threshold: float, only_inside: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Return each candidate's box, or UNMATCHED or IGNORED, and its best overlap with any.

    Every box gets a candidate of its own. The others take their best box, from `threshold` on.
    """
    overlaps = boxes.overlaps(truth, candidates)
    matches = np.full(len(candidates), UNMATCHED)
    if only_inside:
        crossing = is_outside(candidates).any(axis=1)
        overlaps[:, crossing], matches[crossing] = 0, IGNORED
    best = overlaps.max(axis=0)
    close = np.flatnonzero((best >= np.float32(threshold)) & (best > _LEAST_OVERLAP))
    matches[close] = overlaps[:, close].argmax(axis=0)
    for candidate, box in _pair_off(overlaps).items():
        matches[candidate] = box
    return matches, best


def _pair_off(overlaps: np.ndarray) -> dict[int, int]:
    """Pair candidates with boxes, by falling overlap, then by candidate, then by box."""

    def first_choice(box: int) -> tuple[float, int, int]:
        candidate = int(overlaps[box].argmax())
        return -float(overlaps[box, candidate]), candidate, box

    pairs: dict[int, int] = {}
    waiting = sorted(map(first_choice, range(len(overlaps))))
    while waiting and -waiting[0][0] > _LEAST_OVERLAP:
        _, candidate, box = heapq.heappop(waiting)
        if candidate in pairs:
            heapq.heappush(waiting, first_choice(box))
        else:
            pairs[candidate] = box
            overlaps[:, candidate] = 0
    return pairs


def is_outside(corners: np.ndarray) -> np.ndarray:
    return (corners < 0) | (corners > 1)


def encode(truth: np.ndarray, priors: np.ndarray, code_type: int) -> np.ndarray:
    """Return the offsets that `boxes.decode` turns into these boxes."""
    sizes = priors[:, 2:] - priors[:, :2]
    if code_type == PriorBoxParameter.CENTER_SIZE:
        shifts = (truth[:, :2] + truth[:, 2:]) / 2 - (priors[:, :2] + priors[:, 2:]) / 2
        return np.hstack([shifts / sizes, np.log((truth[:, 2:] - truth[:, :2]) / sizes)])
    if code_type == PriorBoxParameter.CORNER_SIZE:
        return (truth - priors) / np.tile(sizes, 2)
    return truth - priors
