"""Measures how far another framework's result is from ours."""

import numpy as np

TOLERANCE = 1e-3  # a larger difference is more than rounding


def largest(values: np.ndarray) -> float:
    return float(np.abs(values[np.isfinite(values)]).max(initial=0))


def difference(ours: np.ndarray, theirs: np.ndarray, floor: float = 1) -> float:
    """Return the largest difference over the largest of our values, or over `floor` if more."""
    if ours.shape != theirs.shape:
        return np.inf
    same = (ours == theirs) | (np.isnan(ours) & np.isnan(theirs))
    gap = float(np.abs(ours[~same] - theirs[~same]).max(initial=0))
    return np.inf if np.isnan(gap) else gap / max(largest(ours), floor)


def difference_of_rows(ours: np.ndarray, theirs: np.ndarray) -> float:
    """Compare detections in any order: rounding may swap two whose scores are all but equal."""
    a, b = (rows.reshape(-1, rows.shape[-1]) for rows in (ours, theirs))
    nearest = [np.abs(two - row).max(1).min() for one, two in ((a, b), (b, a)) for row in one]
    return float(np.max(nearest))
