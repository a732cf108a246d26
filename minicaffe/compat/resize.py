"""Resizes arrays as pycaffe does, which has the results of scikit-image and SciPy."""

import math
from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from minicaffe.errors import ShapeError, UsageError, shape_text

_MODES = ("constant", "edge", "symmetric", "reflect", "wrap")  # as numpy.pad names them
_SPLINE_REACH = 32  # from this far, a sample's share in a spline is below 1e-11


def resize(
    image: ArrayLike,
    output_shape: Sequence[float],
    order: int | None = None,
    mode: str = "reflect",
    cval: float = 0,
    clip: bool = True,
    preserve_range: bool = False,
    anti_aliasing: bool | None = None,
    anti_aliasing_sigma: ArrayLike | None = None,
) -> np.ndarray:
    """Return an array at a new shape, in float64: scikit-image's `resize`.

    Axes past `output_shape` keep their size. Integers are scaled so that their type's largest is 1,
    unless `preserve_range`. What shrinks is smoothed first, but for masks: booleans, and integers
    at order 0. `mode` says what lies beyond the edges.
    """
    given = np.asarray(image)
    shape = [round(size) for size in output_shape]
    if not given.size or not shape or min(shape) < 1 or given.dtype.kind not in "biuf":
        raise ShapeError(f"cannot resize {shape_text(given.shape)} of {given.dtype} to {shape}")
    if mode not in _MODES:
        raise UsageError(f'the mode is one of {", ".join(_MODES)}, not "{mode}"')
    order = int(given.dtype != bool) if order is None else _checked(order)
    values = given.astype(np.float64).reshape(given.shape + (1,) * (len(shape) - given.ndim))
    if given.dtype.kind in "iu" and not preserve_range:
        values = np.maximum(values / np.iinfo(given.dtype).max, -1)
    shape += values.shape[len(shape) :]
    if anti_aliasing is None:
        anti_aliasing = given.dtype.kind == "f" or (order > 0 and given.dtype != bool)
    blurs = _blurs(values.shape, shape, anti_aliasing_sigma if anti_aliasing else 0)
    result = _resized(values, shape, blurs, order, mode, cval)
    if clip:
        low, high = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
        if mode == "constant" and result.min() <= cval <= result.max():
            low, high = min(low, cval), max(high, cval)
        result = result.clip(low, high)
    return np.ascontiguousarray(result)


def resize_image(im: ArrayLike, new_dims: Sequence[int], interp_order: int = 1) -> np.ndarray:
    """Return an H x W x K image as float32, at the height and width `new_dims`.

    An image of one or three channels is resized as `resize` does it. With other counts nothing is
    smoothed, and the corners stay in place.
    """
    image, order = np.asarray(im, np.float32), _checked(interp_order)
    sizes = [int(size) for size in new_dims[:2]]
    if image.ndim not in (2, 3) or not image.size or len(sizes) != 2 or min(sizes) < 1:
        raise ShapeError(f"cannot resize an image of {shape_text(image.shape)} to {sizes}")
    if image.shape[2:] in ((), (1,), (3,)):
        shape = [*sizes, *image.shape[2:]]
        result = _resized(image, shape, _blurs(image.shape, shape, None), order, "reflect", 0)
        return np.ascontiguousarray(result.clip(image.min(), image.max()))
    for axis, size in enumerate(sizes):
        places = np.linspace(0, image.shape[axis] - 1, size)
        image = _sample(image, axis, *_spline(places, order), "reflect", 0)
    return np.ascontiguousarray(image)


def _checked(order: int) -> int:
    if order not in range(6):
        raise UsageError(f"the order of interpolation must be from 0 to 5, but is {order}")
    return int(order)


def _blurs(old: Sequence[int], new: Sequence[int], given: ArrayLike | None) -> np.ndarray:
    """Return the Gaussian's standard deviation for each axis."""
    if given is None:
        return np.maximum((np.divide(old, new) - 1) / 2, 0)
    blurs = np.asarray(given, float).ravel()
    if len(blurs) not in (1, len(old)) or not (blurs >= 0).all():
        raise UsageError(f"anti_aliasing_sigma must be 1 or {len(old)} numbers, none below 0")
    return np.broadcast_to(blurs, len(old))


def _resized(
    values: np.ndarray, shape: Sequence[int], blurs: np.ndarray, order: int, mode: str, cval: float
) -> np.ndarray:
    is_flat = values.ndim <= 3 and values.shape[2:] == tuple(shape[2:])
    for axis, (old, new, blur) in enumerate(zip(values.shape, shape, blurs)):
        places = (np.arange(new) + 0.5) * old / new - 0.5
        if new == old:
            first, weights = _spline(places, 0)
        else:
            first, weights = (
                _catmull_rom(places) if order == 3 and is_flat else _spline(places, order)
            )
        if radius := int(4 * blur + 0.5):
            bell = np.exp(-0.5 * (np.arange(-radius, radius + 1) / blur) ** 2)
            bell /= bell.sum()
            if mode in ("constant", "edge"):
                bells = np.tile(bell, (old, 1))
                values = _sample(values, axis, np.arange(old) - radius, bells, mode, cval)
            else:  # the blurred axis repeats as the sharp one does, so one pass does both
                first, weights = first - radius, np.array([np.convolve(w, bell) for w in weights])
        if radius or new != old:
            values = _sample(values, axis, first, weights, mode, cval)
    return values


def _sample(
    values: np.ndarray, axis: int, first: np.ndarray, weights: np.ndarray, mode: str, cval: float
) -> np.ndarray:
    """Along an axis, make each item a weighted sum of the neighbours from its `first` on."""
    rows = np.ascontiguousarray(values.swapaxes(0, axis))
    before, after = max(-first.min(), 0), max(first.max() + weights.shape[1] - len(rows), 0)
    numbers = np.pad(np.arange(1, len(rows) + 1), (before, after), cast(Any, mode)) - 1
    if mode == "constant":  # the margins have the number -1
        rows = np.concatenate([rows, np.full_like(rows[:1], cval)])
    result = np.zeros((len(first), *rows.shape[1:]), values.dtype)
    for tap, weight in enumerate(weights.T.astype(values.dtype)):
        result += (rows[numbers[first + before + tap]].T * weight).T
    return result.swapaxes(0, axis)


def _catmull_rom(places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    below = np.floor(places).astype(int)
    t = places - below
    s = 1 - t
    weights = [-t * s * s, s * (2 + 2 * t - 3 * t * t), t * (2 + 2 * s - 3 * s * s), -s * t * t]
    return below - 1, np.stack(weights, axis=1) / 2


def _spline(places: np.ndarray, order: int) -> tuple[np.ndarray, np.ndarray]:
    """Return for each place its first neighbour, and the weights of the neighbours from there."""
    first = np.floor(places - (order - 1) / 2).astype(int)
    if order == 0:
        return first, np.ones((len(places), 1))
    weights = _b_spline((places - first)[:, None] - np.arange(order + 1), order)
    if order == 1:
        return first, weights
    # A higher B-spline smooths. The inverse of that smoothing makes it pass through the samples.
    smoothing = _b_spline(np.arange(-_SPLINE_REACH, _SPLINE_REACH + 1), order)
    inverse = np.fft.fftshift(np.fft.ifft(1 / np.abs(np.fft.fft(smoothing))).real)
    return first - _SPLINE_REACH, np.array([np.convolve(row, inverse) for row in weights])


def _b_spline(distances: np.ndarray, order: int) -> np.ndarray:
    inside = (order + 1) / 2 - np.abs(distances)
    terms = [
        (-1) ** k * math.comb(order + 1, k) * np.maximum(inside - k, 0) ** order
        for k in range(order // 2 + 1)
    ]
    return np.sum(terms, axis=0) / math.factorial(order)
