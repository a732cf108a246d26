"""Gaussian filtering on the permutohedral lattice (Adams, Baek and Davis, 2010), in NumPy."""

import math

import numpy as np

from minicaffe.errors import DataError

_FARTHEST = 2**24  # beyond it float32 cannot tell a vertex from the next


class Lattice:
    """An approximate Gaussian filter over points, whose features are given as d x points.

    Each point spreads its value over the d + 1 vertices of the simplex around it. The vertices are
    blurred along each of d + 1 directions, and the point reads them back.
    """

    def __init__(self, features: np.ndarray) -> None:
        d = len(features)
        origins, ranks, self.weights = _simplices(_lifted(features))
        # A vertex's coordinates sum to 0, so the last of them tells nothing.
        corner = np.arange(d + 1, dtype=np.int32)[:, None]
        keys = np.stack([origins[j] + corner - (d + 1) * (ranks[j] > d - corner) for j in range(d)])
        keys = keys.reshape(d, -1).astype(np.int32)
        _, first, self.vertices = np.unique(_codes(keys), return_index=True, return_inverse=True)
        self.count = len(first)
        keys = keys[:, first]
        self.edges = [_edges(keys, step) for step in (d + 1) * np.eye(d + 1, d, dtype=np.int32) - 1]
        self.gain = 1 / (1 + 2.0**-d)

    def filter(self, values: np.ndarray, transposed: bool = False) -> np.ndarray:
        """Filter channels x points. One channel at a time stays in the cache, and takes less."""
        result = np.empty(values.shape, np.float32)
        for source, target in zip(values, result):
            spread = (self.weights * source).ravel()
            grid = np.bincount(self.vertices, spread, self.count).astype(np.float32)
            for lower, upper in self.edges[:: -1 if transposed else 1]:
                low, high = grid.take(lower), grid.take(upper)
                grid[lower] = low + high / 2
                grid[upper] = grid.take(upper) + low / 2
            read = grid.take(self.vertices).reshape(self.weights.shape)
            np.einsum("kp,kp->p", self.weights, read, out=target)
        return result * self.gain


def _lifted(features: np.ndarray) -> np.ndarray:
    """Return the points in the lattice's plane, as d + 1 coordinates that sum to 0."""
    d = len(features)
    lifted = np.zeros((d + 1, features.shape[1]), np.float32)
    for j in range(d, 0, -1):  # the first row holds the sum so far
        z = features[j - 1] * np.float32((d + 1) * math.sqrt(2 / 3 / (j * (j + 1))))
        lifted[j] = lifted[0] - j * z
        lifted[0] += z
    if not (np.abs(lifted) < _FARTHEST).all():
        raise DataError("the image's values are not finite, or are too large for its thetas")
    return lifted


def _simplices(lifted: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each point's first vertex, the ranks that lead to the others, and their weights."""
    size = len(lifted)
    multiples = np.rint(lifted / size).astype(np.int32)
    order = np.argsort((multiples * size).astype(np.float32) - lifted, axis=0, kind="stable")
    ranks = np.argsort(order, axis=0).astype(np.int32) + multiples.sum(axis=0, dtype=np.int32)
    wraps, ranks = np.divmod(ranks, size)
    origins = (multiples - wraps) * size
    rests = np.empty_like(lifted)  # from the last rank to the first
    np.put_along_axis(rests, size - 1 - ranks, (lifted - origins) / size, axis=0)
    return origins, ranks, np.diff(rests, axis=0, prepend=rests[-1:] - 1)


def _codes(keys: np.ndarray) -> np.ndarray:
    """Return a number for each column, which sorts and compares as the column does."""
    codes = np.zeros(keys.shape[1], np.int64)
    for row in keys:
        row = row - row.min()
        span = int(row.max()) + 1
        if (int(codes.max()) + 1) * span >= 2**63:
            codes = np.unique(codes, return_inverse=True)[1]
        codes = codes * span + row
    return codes


def _edges(keys: np.ndarray, step: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return those of the sorted vertices that have a neighbour a step on, and the neighbours."""
    own, wanted = np.split(_codes(np.hstack([keys, keys + step[:, None]])), 2)
    found = np.searchsorted(own, wanted).clip(max=len(own) - 1)
    lower = np.flatnonzero(own[found] == wanted)
    return lower, found[lower]
