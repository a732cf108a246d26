"""Resizes images as pycaffe does, which has the results of scikit-image and SciPy."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from minicaffe.errors import ShapeError, shape_text


def resize_image(im: ArrayLike, new_dims: Sequence[int], interp_order: int = 1) -> np.ndarray:
    """Return an H x W x K image as float32, at the height and width `new_dims`.

    Order 0 takes the nearest pixel, 1 is bilinear and any higher is bicubic. An image of one or
    three channels is smoothed before it shrinks; with other counts, the corners stay in place.
    """
    image = np.asarray(im, np.float32)
    sizes = [int(size) for size in new_dims[:2]]
    if image.ndim not in (2, 3) or not image.size or len(sizes) != 2 or min(sizes) < 1:
        raise ShapeError(f"cannot resize an image of {shape_text(image.shape)} to {sizes}")
    is_picture = image.shape[2:] in ((), (1,), (3,))
    result = image
    for axis, new in enumerate(sizes):
        old = image.shape[axis]
        if is_picture:
            places, blur = (np.arange(new) + 0.5) * old / new - 0.5, (old / new - 1) / 2
        else:
            places, blur = np.linspace(0, old - 1, new), 0
        if new != old:
            result = _sample(result.swapaxes(0, axis), places, interp_order, blur).swapaxes(0, axis)
    return np.ascontiguousarray(result.clip(image.min(), image.max()))


def _sample(rows: np.ndarray, places: np.ndarray, order: int, blur: float) -> np.ndarray:
    """Interpolate between rows, after a Gaussian blur. Beyond its ends the axis is mirrored."""
    first, weights = _interpolation(places, order)
    if radius := max(int(4 * blur + 0.5), 0):
        bell = np.exp(-0.5 * (np.arange(-radius, radius + 1) / blur) ** 2)
        first = first - radius
        weights = np.array([np.convolve(row, bell / bell.sum()) for row in weights])
    rows, period = np.ascontiguousarray(rows), max(2 * len(rows) - 2, 1)
    result = np.zeros((len(places), *rows.shape[1:]), np.float32)
    for tap, weight in enumerate(weights.T.astype(np.float32)):
        index = (first + tap) % period
        result += (rows[np.minimum(index, period - index)].T * weight).T
    return result


def _interpolation(places: np.ndarray, order: int) -> tuple[np.ndarray, np.ndarray]:
    """Return for each place its first neighbour, and the weights of the neighbours from there."""
    if order == 0:
        return np.floor(places + 0.5).astype(int), np.ones((len(places), 1))
    below = np.floor(places).astype(int)
    t = places - below
    s = 1 - t
    if order == 1:
        return below, np.stack([s, t], axis=1)
    catmull_rom = [-t * s * s, s * (2 + 2 * t - 3 * t * t), t * (2 + 2 * s - 3 * s * s), -s * t * t]
    return below - 1, np.stack(catmull_rom, axis=1) / 2
