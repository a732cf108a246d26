"""NumPy work on boxes, which are rows of (x1, y1, x2, y2)."""

import numpy as np

_BLOCK = 128  # boxes compared at a time: enough to hide NumPy's overhead, and to stop early
_TINY = np.finfo(np.float32).tiny


def round_away(values: np.ndarray) -> np.ndarray:
    """Round as C does: halves go away from zero."""
    return np.trunc(values + np.copysign(0.5, values, dtype=np.float64)).astype(values.dtype)


def moved(centres: np.ndarray, sizes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Return the boxes that offsets (dx, dy, log width, log height) make of others."""
    centres = centres + offsets[..., :2] * sizes
    halves = np.exp(offsets[..., 2:]) * sizes / 2
    return np.concatenate([centres - halves, centres + halves], axis=-1)


def best(scores: np.ndarray, count: int) -> np.ndarray:
    """Return the places of the `count` highest scores, highest first. The earlier wins a tie."""
    places = np.arange(len(scores))
    if 0 < count < len(scores):  # sorting them all would take far longer
        places = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return places[np.argsort(-scores[places], kind="stable")[:count]]


def suppress(
    boxes: np.ndarray, labels: np.ndarray, threshold: float, limit: int, eta: float = 1
) -> np.ndarray:
    """Return the places of up to `limit` boxes, taken in order.

    A box is passed over if its overlap with one of its label that was taken is above `threshold`.
    Each one taken multiplies its label's threshold by `eta`, while that is above 0.5.
    """
    sides = np.ascontiguousarray(boxes.T)
    thresholds = dict.fromkeys(labels.tolist(), np.float32(threshold))
    taken: list[int] = []
    for start in range(0, len(boxes), _BLOCK):
        if len(taken) == limit:
            break
        block = np.arange(start, min(start + _BLOCK, len(boxes)))
        worst = np.zeros(len(block), np.float32)  # each one's most overlap with a taken box
        if taken:
            rivals = np.array(taken)
            rivals = rivals[np.isin(labels[rivals], labels[block])]
            worst = _overlaps(sides, labels, rivals, block).max(axis=0, initial=0)
            block, worst = block[worst <= threshold], worst[worst <= threshold]
        within = _overlaps(sides, labels, block, block)
        for index, (place, label) in enumerate(zip(block.tolist(), labels[block].tolist())):
            if worst[index] <= thresholds[label] and len(taken) < limit:
                taken.append(place)
                np.maximum(worst, within[index], out=worst)
                if eta < 1 and thresholds[label] > 0.5:
                    thresholds[label] *= np.float32(eta)
    return np.array(taken, np.intp)


def _overlaps(
    sides: np.ndarray, labels: np.ndarray, rows: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """Return the intersection over union of each pair, or 0 where the labels differ."""
    a, b = sides[:, rows, None], sides[:, None, columns]
    width = np.fmax(np.minimum(a[2], b[2]) - np.maximum(a[0], b[0]), 0)
    height = np.fmax(np.minimum(a[3], b[3]) - np.maximum(a[1], b[1]), 0)
    shared = width * height * (labels[rows, None] == labels[columns])
    areas = (a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1])
    return np.fmax(shared / np.fmax(areas - shared, _TINY), 0)
