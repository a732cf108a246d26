"""A detector's mean average precision, from the tables that DetectionEvaluate makes."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from minicaffe.errors import DataError, ShapeError, shape_text

_LEVELS = np.arange(11) / 10


def _integral(precisions: np.ndarray, recalls: np.ndarray) -> float:
    return float(np.diff(recalls, prepend=0) @ precisions)


def _best_from_here(precisions: np.ndarray) -> np.ndarray:
    return np.maximum.accumulate(precisions[::-1])[::-1]


def _eleven_points(precisions: np.ndarray, recalls: np.ndarray) -> float:
    # As in SSD, a recall has float32's digits, so that 0.7 and 0.9 fall just short of their levels.
    reached = np.searchsorted(recalls.astype(np.float32).astype(np.float64), _LEVELS)
    return float(np.append(_best_from_here(precisions), 0)[reached].mean())


AP_VERSIONS: dict[str, Callable[[np.ndarray, np.ndarray], float]] = {
    "Integral": _integral,
    "MaxIntegral": lambda precisions, recalls: _integral(_best_from_here(precisions), recalls),
    "11point": _eleven_points,
}


def require_table(name: str, shape: tuple[int, ...]) -> None:
    if shape[-1:] != (5,):
        raise ShapeError(
            'under eval_type "detection" each output of a test net must be a table of '
            f'DetectionEvaluate\'s, 1 x 1 x rows x 5, but "{name}" is {shape_text(shape)}. '
            "Keep its layer to the TRAIN phase, or give the blob to a Silence layer."
        )


class Tally:
    """The boxes and the detections of the batches so far."""

    def __init__(self, name: str, version: str) -> None:
        self._name, self._version = name, version
        self._boxes: Counter[int] = Counter()
        self._detections = [np.empty((0, 3), np.float32)]  # class, score, hit

    def add(self, table: np.ndarray) -> None:
        require_table(self._name, table.shape)
        rows = table.reshape(-1, 5)
        is_count = rows[:, 0] == -1
        if not np.isfinite(counts := rows[is_count, 1:3]).all():
            raise DataError(f'the output "{self._name}" has a count of boxes that is not finite')
        for number, count in counts:
            self._boxes[int(number)] += int(count)
        self._detections.append(rows[~is_count & rows[:, 3:].any(axis=1), 1:4].astype(np.float32))

    def by_class(self) -> dict[int, float]:
        """Return the average precision of each class that has detections."""
        classes, scores, hits = np.concatenate(self._detections).T
        order = np.lexsort([-scores, classes])
        classes, hits, found = classes[order], hits[order] != 0, {}
        numbers, average = sorted(self._boxes), AP_VERSIONS[self._version]
        starts, stops = (np.searchsorted(classes, numbers, side) for side in ("left", "right"))
        for number, start, stop in zip(numbers, starts, stops):
            if start < stop:
                so_far, count = np.cumsum(hits[start:stop]), self._boxes[number]
                precisions = so_far / np.arange(1, len(so_far) + 1)
                found[number] = average(precisions, so_far / count) if count else 0.0
        return found

    def mean(self) -> float:
        """A class without detections or without boxes counts too, as 0."""
        return sum(self.by_class().values()) / max(len(self._boxes), 1)
