"""Fillers: the rules that give parameters their first values."""

import math
from collections.abc import Callable

import numpy as np

from minicaffe import seeding
from minicaffe.errors import DefinitionError, did_you_mean, no_room_on_host, shape_text
from minicaffe.proto.caffe_pb2 import FillerParameter

Shape = tuple[int, ...]
Generator = np.random.Generator


def _constant(filler: FillerParameter, shape: Shape, random: Generator) -> np.ndarray:
    return np.full(shape, filler.value, np.float32)


def _between(low: float, high: float, shape: Shape, random: Generator) -> np.ndarray:
    values = random.random(shape, np.float32)
    values *= high - low
    values += low
    return values


def _normal(mean: float, deviation: float, shape: Shape, random: Generator) -> np.ndarray:
    values = random.standard_normal(shape, np.float32)
    values *= deviation
    values += mean
    return values


def _uniform(filler: FillerParameter, shape: Shape, random: Generator) -> np.ndarray:
    return _between(filler.min, filler.max, shape, random)


def _gaussian(filler: FillerParameter, shape: Shape, random: Generator) -> np.ndarray:
    values = _normal(filler.mean, filler.std, shape, random)
    if filler.sparse >= 0:  # the mean number of outputs that an input reaches
        values *= random.random(shape, np.float32) < filler.sparse / shape[0]
    return values


def _positive_unitball(filler: FillerParameter, shape: Shape, random: Generator) -> np.ndarray:
    values = 1 - random.random(shape, np.float32)
    return values / values.sum(tuple(range(1, len(shape))), keepdims=True)


def _fan(filler: FillerParameter, shape: Shape) -> float:
    count = math.prod(shape)
    fan_in, fan_out = (count / size for size in (*shape, 1, 1)[:2])
    return (fan_in, fan_out, (fan_in + fan_out) / 2)[filler.variance_norm]


def _xavier(filler: FillerParameter, shape: Shape, random: Generator) -> np.ndarray:
    bound = math.sqrt(3 / _fan(filler, shape))
    return _between(-bound, bound, shape, random)


def _msra(filler: FillerParameter, shape: Shape, random: Generator) -> np.ndarray:
    variance = 2 / _fan(filler, shape) / (1 + filler.alpha**2)  # alpha is the rectifier's slope
    return _normal(0, math.sqrt(variance), shape, random)


def _bilinear(filler: FillerParameter, shape: Shape, random: Generator) -> np.ndarray:
    size = shape[-1]
    factor = math.ceil(size / 2)
    ramp = 1 - np.abs(np.arange(size) - (size - 1) / 2) / factor
    return np.broadcast_to(np.outer(ramp, ramp), shape).astype(np.float32)


_FILLERS: dict[str, Callable[[FillerParameter, Shape, Generator], np.ndarray]] = {
    "bilinear": _bilinear,
    "constant": _constant,
    "gaussian": _gaussian,
    "msra": _msra,
    "positive_unitball": _positive_unitball,
    "uniform": _uniform,
    "xavier": _xavier,
}


def check(filler: FillerParameter, shape: Shape) -> None:
    """Refuse a filler that cannot fill this shape."""
    kind = filler.type
    if kind not in _FILLERS:
        raise DefinitionError(f'there is no filler type "{kind}".{did_you_mean(kind, _FILLERS)}')
    if filler.sparse != -1 and (kind != "gaussian" or filler.sparse < 0 or not shape):
        raise DefinitionError(f'a "{kind}" filler cannot take sparse: {filler.sparse} here')
    if kind == "gaussian" and not filler.std >= 0:
        raise DefinitionError(f"a filler's std cannot be {filler.std:g}")
    if kind == "uniform" and not filler.min <= filler.max:
        raise DefinitionError(f"a filler's min ({filler.min:g}) is above its max ({filler.max:g})")
    if kind == "msra" and not math.isfinite(filler.alpha):
        raise DefinitionError(f"a filler's alpha cannot be {filler.alpha:g}")
    if kind == "bilinear" and (len(shape) != 4 or shape[2] != shape[3]):
        raise DefinitionError(f"a bilinear filler needs square kernels, not {shape_text(shape)}")


def draw(filler: FillerParameter, shape: Shape, random: Generator | None = None) -> np.ndarray:
    if 0 in shape:
        return np.zeros(shape, np.float32)
    try:
        return _FILLERS[filler.type](filler, shape, random or seeding.generator())
    except MemoryError as error:
        raise no_room_on_host(math.prod(shape)) from error
