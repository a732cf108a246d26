"""NumPy work on boxes, which are rows of (x1, y1, x2, y2)."""

from collections.abc import Sequence

import numpy as np

from minicaffe.proto.detection_pb2 import PriorBoxParameter

# In pixels a box includes its far edges: this much moves them to where it really ends.
FAR_EDGES = np.array([0, 0, 1, 1], np.float32)


def round_away(values: np.ndarray) -> np.ndarray:
    """Round as C does: halves go away from zero."""
    return np.trunc(values + np.copysign(0.5, values, dtype=np.float64)).astype(values.dtype)


def cells(height: int, width: int) -> np.ndarray:
    """Return the (x, y) of each cell of a map, as H x W x 2."""
    return np.stack(np.meshgrid(np.arange(width), np.arange(height)), axis=-1)


def moved(centres: np.ndarray, sizes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Return the boxes that offsets (dx, dy, log width, log height) make of others."""
    centres = centres + offsets[..., :2] * sizes
    halves = np.exp(offsets[..., 2:]) * sizes / 2
    return np.concatenate([centres - halves, centres + halves], axis=-1)


def decode(offsets: np.ndarray, priors: np.ndarray, code_type: int) -> np.ndarray:
    """Return the boxes that SSD's offsets, already times their variances, make of priors."""
    low, high = priors[..., :2], priors[..., 2:]
    sizes = high - low
    if code_type == PriorBoxParameter.CENTER_SIZE:
        return moved((low + high) / 2, sizes, offsets)
    if code_type == PriorBoxParameter.CORNER_SIZE:
        return priors + offsets * np.tile(sizes, 2)
    return priors + offsets


def areas(boxes: np.ndarray) -> np.ndarray:
    """Return each box's area, which is 0 if it is inside out."""
    x1, y1, x2, y2 = np.moveaxis(boxes, -1, 0)
    return np.maximum(x2 - x1, 0) * np.maximum(y2 - y1, 0)


def intersections(some: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return the area that each pair shares, as some x others. Give the longer list last."""
    x1, y1, x2, y2 = some.T[..., None]
    left, top, right, bottom = np.ascontiguousarray(others.T)
    widths = np.minimum(x2, right) - np.maximum(x1, left)
    heights = np.minimum(y2, bottom) - np.maximum(y1, top)
    return np.maximum(widths, 0) * np.maximum(heights, 0)


def overlaps(some: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return each pair's intersection over union, as some x others. NaN counts as none."""
    shared = intersections(some, others)
    unions = areas(some)[:, None] + areas(others) - shared
    return np.divide(shared, unions, out=np.zeros_like(shared), where=unions > 0)


def best(scores: np.ndarray, count: int) -> np.ndarray:
    """Return the places of the `count` highest scores, highest first. The earlier wins a tie."""
    places = np.arange(len(scores))
    if 0 < count < len(scores):  # sorting them all would take far longer
        places = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return places[np.argsort(-scores[places], kind="stable")[:count]]


def detection_rows(found: Sequence[np.ndarray], width: int) -> np.ndarray:
    """Join the images' rows, each after its image's number, as 1 x 1 x K x `width`.

    If there is none at all, each image gets a row of -1s.
    """
    if not any(map(len, found)):
        found = [np.full((1, width - 1), -1)] * len(found)
    images = np.arange(len(found)).repeat([len(rows) for rows in found])
    return np.column_stack([images, np.concatenate([np.empty((0, width - 1)), *found])])[None, None]
