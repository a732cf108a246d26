"""How positions in one top of a NetSpec correspond to those in another.

A map (axis, a, b) takes position x to a x + b, on each axis after the channels' `axis`.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from minicaffe.compat.net_spec import Function, Top, layers
from minicaffe.errors import DefinitionError
from minicaffe.formats.windows import POOLINGS

__all__ = [
    "PASS_THROUGH_LAYERS",
    "AxisMismatchException",
    "UndefinedMapException",
    "compose",
    "conv_params",
    "coord_map",
    "coord_map_from_to",
    "crop",
    "crop_params",
    "inverse",
]

CoordMap = tuple[int | None, Any, Any]

# The types that move nothing. A script may add its own.
PASS_THROUGH_LAYERS = (  # noqa: SIM905
    "AbsVal BatchNorm Bias BNLL Clip Dropout Eltwise ELU Exp Log LRN MVN Power PReLU ReLU ReLU6 "
    "Scale Sigmoid Split Swish TanH Threshold"
).split()
_WINDOWS = ("Convolution", "Deconvolution", "Im2col", "NdConvolution", *POOLINGS)


class UndefinedMapException(DefinitionError):
    """A layer, such as InnerProduct, keeps no positions."""


class AxisMismatchException(DefinitionError):
    """Two maps have their channels on different axes."""


class CropError(DefinitionError, AssertionError):
    """No Crop layer can align two tops."""


def conv_params(fn: Function) -> tuple[int, np.ndarray, np.ndarray, np.ndarray]:
    """Return a convolution's or pooling's axis, stride, kernel size (as dilated) and pad."""
    options = _options(fn, "convolution_param", "pooling_param", "pooling_nd_param")

    def sizes(name: str, prefix: str, default: int) -> np.ndarray:
        pair = [options.get(f"{prefix}_{side}") for side in "hw"]
        given = options.get(name, default) if None in pair else pair
        if shape := options.get(f"{prefix}_shape"):
            given = shape["dim"] if isinstance(shape, dict) else shape.dim
        return np.array(given, ndmin=1)

    reach = sizes("dilation", "dilation", 1) * (sizes("kernel_size", "kernel", 1) - 1) + 1
    return options.get("axis", 1), sizes("stride", "stride", 1), reach, sizes("pad", "pad", 0)


def crop_params(fn: Function) -> tuple[int, np.ndarray]:
    """Return a Crop layer's axis and offsets."""
    options = _options(fn, "crop_param")
    return options.get("axis", 2), np.array(options.get("offset", 0), ndmin=1)


def coord_map(fn: Function) -> CoordMap:
    """Return the map from a layer's bottom to its top."""
    if fn.type_name in PASS_THROUGH_LAYERS:
        return None, 1, 0
    if fn.type_name == "Crop":
        axis, offset = crop_params(fn)
        return axis - 1, 1, -offset
    if fn.type_name not in _WINDOWS:
        raise UndefinedMapException(f"a {fn.type_name} layer keeps no positions")
    axis, stride, reach, pad = conv_params(fn)
    centre = (reach - 1) / 2 - pad  # of the first window
    if fn.type_name == "Deconvolution":
        return axis, stride, centre
    return axis, 1 / stride, -centre / stride


def compose(base_map: CoordMap, next_map: CoordMap) -> CoordMap:
    """Return the map that applies `next_map` and then `base_map`."""
    (axis, a, b), (next_axis, next_a, next_b) = base_map, next_map
    if None not in (axis, next_axis) and axis != next_axis:
        raise AxisMismatchException(f"one map is for axis {axis}, and one for axis {next_axis}")
    return next_axis if axis is None else axis, a * next_a, a * next_b + b


def inverse(coord_map: CoordMap) -> CoordMap:
    axis, a, b = coord_map
    return axis, 1 / a, -b / a


def coord_map_from_to(top_from: Top, top_to: Top) -> CoordMap:
    """Return the map between two tops, by way of one that both are made from."""
    into_from = dict(_ancestors(top_from))
    for top, into_to in _ancestors(top_to):
        if top in into_from:
            return compose(into_to, inverse(into_from[top]))
    raise UndefinedMapException("no path of layers that keep positions joins the two tops")


def crop(top_from: Top, top_to: Top) -> Top:
    """Add the Crop layer that aligns `top_from` with `top_to`."""
    axis, a, b = coord_map_from_to(top_from, top_to)
    offset = np.round(-np.array(b, ndmin=1))
    if not np.allclose(a, 1):
        raise CropError(f"cannot crop one top to the other: their scales differ by {a}")
    if not np.allclose(offset, -b) or offset.min() < 0:
        raise CropError(f"cannot crop at the offset {-b}: it must be whole and not negative")
    options = {"axis": (1 if axis is None else axis) + 1, "offset": offset.astype(int).tolist()}
    return layers.Crop(top_from, top_to, crop_param=options)


def _options(fn: Function, *blocks: str) -> dict[str, Any]:
    inner = (fn.params.get(block, {}) for block in blocks)
    return {name: value for options in (fn.params, *inner) for name, value in options.items()}


def _ancestors(end: Top) -> Iterator[tuple[Top, CoordMap]]:
    """Yield `end` and the tops that it is made from, each with its map into `end`."""
    maps: dict[Top, CoordMap] = {end: (None, 1, 0)}
    queue = [end]
    for top in queue:
        yield top, maps[top]
        try:
            step = coord_map(top.fn)
        except UndefinedMapException:
            continue
        for bottom in top.fn.inputs[: 1 if top.fn.type_name == "Crop" else None]:
            if bottom not in maps:
                maps[bottom] = compose(maps[top], step)
                queue.append(bottom)
