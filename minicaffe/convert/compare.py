"""Measures how far another framework's result is from ours."""

import numpy as np

TOLERANCE = 1e-3  # a larger difference is more than rounding


def largest(values: np.ndarray) -> float:
    return float(np.abs(values).max(initial=0, where=np.isfinite(values)))


def difference(ours: np.ndarray, theirs: np.ndarray, floor: float = 1) -> float:
    """Return the largest difference over the largest of our values, or over `floor` if more."""
    if ours.shape != theirs.shape:
        return np.inf
    with np.errstate(invalid="ignore", over="ignore"):
        gaps = np.abs(ours - theirs)
    if np.isnan(gap := float(gaps.max(initial=0))):
        same = (ours == theirs) | (np.isnan(ours) & np.isnan(theirs))
        gap = float(np.where(same, 0, gaps).max())
    return gap / max(largest(ours), floor) if np.isfinite(gap) else np.inf


def difference_of_rows(ours: np.ndarray, theirs: np.ndarray) -> float:
    """Compare detections in any order: rounding may swap two whose scores are all but equal."""
    a, b = (rows.reshape(-1, rows.shape[-1]) for rows in (ours, theirs))
    nearest = [_gaps(row, two).min() for one, two in ((a, b), (b, a)) for row in one]
    return float(np.max(nearest))


def _gaps(row: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Corners may be in pixels, so they alone count relative to their size."""
    gaps = np.abs(others - row)
    gaps[:, 3:] /= max(largest(row[3:]), 1)
    return gaps.max(1)
