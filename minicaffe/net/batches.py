"""Runs a net of a fixed batch size over any number of samples."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from minicaffe.blob import Blob
from minicaffe.errors import ShapeError, UsageError, did_you_mean

Arrays = dict[str, np.ndarray]


def run_all(
    blobs: Mapping[str, Blob],
    arrays: Mapping[str, ArrayLike],
    run: Callable[[dict[str, Any]], list[Arrays]],
) -> list[Arrays]:
    """Call `run` on each batch, the last padded with zeros, and join each of its results.

    A result without a batch axis, such as a loss, gets one entry for each batch.
    """
    for name in arrays:
        if name not in blobs:
            raise UsageError(f'the net has no blob "{name}".{did_you_mean(name, blobs)}')
    samples = {name: np.asarray(array) for name, array in arrays.items() if blobs[name].shape}
    lengths = {name: len(array) if array.ndim else 0 for name, array in samples.items()}
    if len(set(lengths.values())) != 1 or 0 in lengths.values():
        raise ShapeError(f"expected arrays with the same number of samples, but found {lengths}")
    total, size = max(lengths.values()), max(blobs[next(iter(samples))].num, 1)

    results = []
    for start in range(0, total, size):
        batch = {
            name: _padded(array[start : start + size], size) for name, array in samples.items()
        }
        results.append(
            [
                {name: _trimmed(array, size, total - start) for name, array in result.items()}
                for result in run({**arrays, **batch})
            ]
        )
    return [
        {name: np.concatenate([batch[name] for batch in parts]) for name in parts[0]}
        for parts in zip(*results)
    ]


def _padded(array: np.ndarray, size: int) -> np.ndarray:
    return np.pad(array, [(0, size - len(array))] + [(0, 0)] * (array.ndim - 1))


def _trimmed(array: np.ndarray, size: int, left: int) -> np.ndarray:
    return np.array(array[:left] if array.shape[:1] == (size,) else array, ndmin=1)
