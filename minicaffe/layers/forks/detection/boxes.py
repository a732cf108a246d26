"""NumPy work on boxes, which are rows of (x1, y1, x2, y2)."""

import numpy as np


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
