"""What becomes of boxes in a window, and how SSD's samplers choose one.

A window, like a box, is x1, y1, x2, y2 in fractions of the image. All is float32, as in SSD, since
that decides whether a centre on an edge is inside.
"""

import math
from collections.abc import Sequence

import numpy as np

from minicaffe.data.augment.sample import CORNERS
from minicaffe.errors import DefinitionError
from minicaffe.proto.annotations_pb2 import BatchSampler, EmitConstraint
from minicaffe.proto.caffe_pb2 import TransformationParameter

MAX_TRIALS = 100_000  # of all samplers together
_MOST_PAIRS = 2**18  # of a trial and a box, that are measured at once
_TINY = np.finfo(np.float32).tiny

# A measure is an intersection over a sum of three areas: the window's, the box's and its own.
_MEASURES = {
    "jaccard_overlap": (1, 1, -1),
    "sample_coverage": (1, 0, 0),
    "object_coverage": (0, 1, 0),
}


def emit_constraint(options: TransformationParameter) -> EmitConstraint | None:
    return options.emit_constraint if options.HasField("emit_constraint") else None


def through(boxes: np.ndarray, window: Sequence[float], emit: EmitConstraint | None) -> np.ndarray:
    """Return the boxes that a window keeps, in fractions of that window."""
    start, end = np.array(window, np.float32).reshape(2, 2)
    corners = boxes[CORNERS].reshape(-1, 2, 2)
    inside = np.minimum(np.maximum(corners, start), end)
    moved = (inside - start) / np.maximum(end - start, _TINY)
    kept = moved[:, 1] > moved[:, 0]
    if emit is not None and emit.emit_type == EmitConstraint.CENTER:
        centres = (corners[:, 0] + corners[:, 1]) / 2
        kept &= (start <= centres) & (centres <= end)
    elif emit is not None:
        covered = _areas(inside) / np.maximum(_areas(corners), _TINY)
        kept[:, 0] &= covered > np.float32(emit.emit_overlap)
    result = boxes.copy()
    result[CORNERS] = moved.reshape(-1, 4)
    return result[kept[:, 0] & kept[:, 1]]


def _areas(corners: np.ndarray) -> np.ndarray:
    sides = np.maximum(corners[:, 1] - corners[:, 0], 0)
    return sides[:, 0] * sides[:, 1]


class Samplers:
    """All the trials of all `batch_sampler`s, as arrays that are drawn and judged at once."""

    def __init__(self, samplers: Sequence[BatchSampler]) -> None:
        active = [one for one in samplers if one.use_original_image and one.max_trials]
        trials = [one.max_trials for one in active]
        if sum(trials) > MAX_TRIALS:
            raise DefinitionError(f"the samplers' max_trials add up to more than {MAX_TRIALS:,}")
        rows = np.array([_settings(one) for one in active], np.float32).reshape(-1, 11)
        table = np.ascontiguousarray(rows.repeat(trials, 0).T)
        self.lowest, self.spread, self.weights = table[0:2], table[2:4] - table[0:2], table[4:7]
        self.least, self.most, self.most_passes = table[7], table[8], table[10]
        self.is_free = table[9] > 0
        self.first_trials = (np.cumsum(trials, dtype=int) - trials).astype(int).repeat(trials)

    def draw(self, boxes: np.ndarray | None, random: np.random.Generator) -> np.ndarray | None:
        """Return one of the windows that pass, or None if none does."""
        if not len(self.is_free):
            return None
        chances = random.random((4, len(self.is_free))).astype(np.float32)
        scale, ratio = self.lowest + self.spread * chances[:2]
        # Holding the ratio to [s^2, 1 / s^2] holds its root to [s, 1 / s].
        root = np.minimum(np.maximum(np.sqrt(ratio), scale), 1 / scale)
        sides = np.minimum([scale * root, scale / root], np.float32(1))
        starts = chances[2:] * (1 - sides)
        windows = np.concatenate([starts, starts + sides])
        passes, step = self.is_free, max(_MOST_PAIRS // len(scale), 1)
        if boxes is not None:
            for first in range(0, len(boxes), step):
                passes = passes | self._meets(windows, boxes[first : first + step][CORNERS])
        earlier = passes.cumsum() - passes
        (taken,) = (passes & (earlier - earlier[self.first_trials] < self.most_passes)).nonzero()
        return windows[:, taken[int(random.random() * len(taken))]] if len(taken) else None

    def _meets(self, windows: np.ndarray, corners: np.ndarray) -> np.ndarray:
        each = corners[:, :, None]
        sides = np.minimum(each[:, 2:], windows[2:]) - np.maximum(each[:, :2], windows[:2])
        np.maximum(sides, 0, out=sides)
        shared = sides[:, 0] * sides[:, 1]
        width, height = windows[2:] - windows[:2]
        areas = _areas(corners.reshape(-1, 2, 2))[:, None]
        whole = self.weights[0] * width * height + self.weights[1] * areas
        measure = shared / np.maximum(whole + self.weights[2] * shared, _TINY)
        return ((self.least <= measure) & (measure <= self.most)).any(0)


def _settings(options: BatchSampler) -> tuple[float, ...]:
    """Return a row of the samplers' table."""
    sampler, bounds = options.sampler, options.sample_constraint
    if not 0 < sampler.min_scale <= sampler.max_scale <= 1:
        raise DefinitionError("a sampler needs 0 < min_scale <= max_scale <= 1")
    if not 0 < sampler.min_aspect_ratio <= sampler.max_aspect_ratio < math.inf:
        raise DefinitionError("a sampler needs 0 < min_aspect_ratio <= max_aspect_ratio")
    given = {field.name: value for field, value in bounds.ListFields()}
    measure = next((m for m in _MEASURES if {f"min_{m}", f"max_{m}"} & set(given)), None)
    return (
        *(sampler.min_scale, sampler.min_aspect_ratio, sampler.max_scale, sampler.max_aspect_ratio),
        *_MEASURES[measure or "jaccard_overlap"],
        *(given.get(f"min_{measure}", -math.inf), given.get(f"max_{measure}", math.inf)),
        measure is None,
        options.max_sample if options.HasField("max_sample") else math.inf,
    )
