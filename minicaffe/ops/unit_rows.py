"""Brings the rows of a matrix to length 1, in place."""

import numpy as np

from minicaffe.device import View, scratch
from minicaffe.ops.map import Map, multiply
from minicaffe.ops.reduce import dot

# A row that is within rounding of 1 keeps its bits, so that a test pass between two training
# passes, which shares their weights, does not change what is learned.
_INVERSE_LENGTH = Map(
    "x = x + epsilon > 0.0f && vabs(x + epsilon - 1.0f) > 4e-6f ? 1.0f / vsqrt(x + epsilon) : 1.0f"
)


def normalise_rows(matrix: View, epsilon: float) -> None:
    """Divide each row by sqrt(its sum of squares + epsilon). A row of zeros stays."""
    with scratch(matrix.shape[0], 1) as factors:
        dot(factors, x=matrix, y=matrix)
        _INVERSE_LENGTH(x=factors, epsilon=epsilon)
        multiply(matrix, matrix, factors)


def normalised_rows(matrix: np.ndarray, epsilon: float) -> np.ndarray:
    """Return what `normalise_rows` would leave, without a device."""
    squares = np.square(matrix, dtype=np.float64).sum(1, keepdims=True) + epsilon
    return (matrix / np.sqrt(np.where(squares > 0, squares, 1))).astype(np.float32)
