"""Converters of the operators that slide a window, pad, cut or resize.

Caffe 1.0 pads both ends alike and rounds a pooling's size up. The rest is made from what it has.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from minicaffe.convert.from_onnx.arithmetic import combined
from minicaffe.convert.from_onnx.builder import Site, Tensor, converts

TAKE_A_BORDER = ("Conv", "MaxPool", "AveragePool")
_LOWEST = float(np.finfo(np.float32).min)
_NO_BOUND = 2**20  # a Slice's end from which its exporter means "all"


class _Window(NamedTuple):
    stride: np.ndarray
    before: np.ndarray  # the padding of each axis
    after: np.ndarray
    dilation: np.ndarray

    @classmethod
    def of(cls, axes: int, stride: Any = 1, before: Any = 0, after: Any = 0) -> "_Window":
        return cls(*(np.full(axes, sizes) for sizes in (stride, before, after, 1)))

    def around(self, x: Tensor) -> "_Window":
        """Take a blob's border for padding too."""
        before, after = np.reshape(x.border, (2, -1)) if x.border else (0, 0)
        return self._replace(before=self.before + before, after=self.after + after)


def _window(site: Site, kernel: Sequence[int]) -> _Window:
    axes, automatic = len(kernel), site.get("auto_pad", "NOTSET")
    stride, dilation = (np.array(site.get(name, [1] * axes)) for name in ("strides", "dilations"))
    before, after = np.reshape(site.get("pads", [0] * 2 * axes), (2, axes))
    if automatic.startswith("SAME") or site.get("output_shape"):
        own = _Window.of(axes).around(site.x)
        sizes = [site.x.shape[2:] + own.before + own.after, np.array(site.shape[2:])]
        large, small = sizes[::-1] if site.node.type == "ConvTranspose" else sizes
        total = (small - 1) * stride + (np.array(kernel) - 1) * dilation + 1 - large
        total = np.maximum(total + site.get("output_padding", 0), 0)
        before = total // 2 if automatic == "SAME_UPPER" else total - total // 2
        after = total - before
    return _Window(stride, before, after, dilation)


def _sizes(
    name: str, sizes: Sequence[int] | np.ndarray, plain: int, listed: bool
) -> dict[str, Any]:
    """Spell out one of a window's measures as Caffe's files do."""
    sizes = list(map(int, sizes))
    if len(set(sizes)) == 1:
        return {} if sizes[0] == plain else {name: sizes[:1] if listed else sizes[0]}
    if len(sizes) == 2 and name != "dilation":
        return {f"{name.removesuffix('_size')}_{axis}": size for axis, size in zip("hw", sizes)}
    return {name: sizes}


def _slide(
    site: Site,
    type: str,
    x: Tensor,
    weights: list[np.ndarray],
    groups: int,
    window: _Window,
    fixed: bool = False,
) -> Tensor:
    """Where one end has less padding than the other, the kernel gets as many zeros there."""
    pad = np.maximum(np.maximum(window.before, window.after), 0)
    zeros, rest = np.divmod([pad - window.before, pad - window.after], window.dilation)
    site.require(not rest.any(), "with uneven padding and a dilation")
    filters = np.pad(weights[0], [(0, 0), (0, 0), *zeros.T])
    outputs = len(filters) if type == "Convolution" else filters.shape[1] * groups
    options: dict[str, Any] = {"num_output": outputs, **({"group": groups} if groups > 1 else {})}
    options |= _sizes("kernel_size", filters.shape[2:], 0, True) | _sizes("pad", pad, 0, True)
    options |= _sizes("stride", window.stride, 1, True) | _sizes(
        "dilation", window.dilation, 1, True
    )
    options |= {} if weights[1:] else {"bias_term": False}
    return site.layer(
        type, x, weights=[filters, *weights[1:]], fixed=fixed, convolution_param=options
    )


def _each_channel(site: Site, type: str, x: Tensor, taps: np.ndarray, window: _Window) -> Tensor:
    filters = np.broadcast_to(taps, (x.shape[1], 1, *taps.shape))
    return _slide(site, type, x, [filters], x.shape[1], window, fixed=True)


@converts("Conv", "ConvTranspose")
def convolution(site: Site) -> Tensor:
    weights = [site.constant(index, "weights") for index in (1, 2)]
    weights = [array for array in weights if array is not None]
    x, window = site.x, _window(site, weights[0].shape[2:])
    if site.node.type == "Conv":
        site.require(not x.filling, "after padding that is not zeros")
        return _slide(site, "Convolution", x, weights, site.get("group", 1), window.around(x))
    window = window._replace(after=window.after - site.get("output_padding", 0))
    return _slide(site, "Deconvolution", x, weights, site.get("group", 1), window)


@converts("Pad")
def pad(site: Site) -> Tensor:
    x, pads = site.x, np.zeros((2, site.x.ndim), int)
    pads[:, site.get("axes", range(x.ndim), 3)] = np.reshape(site.get("pads", index=1), (2, -1))
    for axis, (before, after) in enumerate(np.minimum(pads, 0).T.tolist()):
        x = site.part(x, axis, -before, x.shape[axis] + after)
    if (pads <= 0).all():
        return x
    filling = np.asarray(site.get("value", 0, 2)).item()
    site.require(site.get("mode", "constant") == "constant", "unless it pads with a constant")
    site.require((pads[:, :2] <= 0).all(), "for the axes of the batch and the channels")
    return replace(x, border=tuple(pads[:, 2:].clip(0).ravel().tolist()), filling=filling)


def with_border(site: Site, x: Tensor) -> Tensor:
    """Make the padding, for a reader that has no window."""
    site.require(not x.filling, "after padding that is not zeros")
    axes = x.ndim - 2
    return _each_channel(site, "Convolution", x, np.ones((1,) * axes), _Window.of(axes).around(x))


def strided(site: Site, x: Tensor, steps: Sequence[int] | np.ndarray) -> Tensor:
    """Keep every so many values of each spatial axis."""
    ones = np.ones((1,) * len(steps))
    return _each_channel(site, "Convolution", x, ones, _Window.of(len(steps), steps))


@converts("Slice")
def slice_(site: Site) -> Tensor:
    x, starts, stops = site.x, site.get("starts", index=1), site.get("ends", index=2)
    axes, steps = site.get("axes", range(len(starts)), 3), np.ones(x.ndim, int)
    steps[list(axes)] = site.get("steps", 1, 4)
    site.require((steps > 0).all(), "with a negative step")
    site.require((steps[:2] == 1).all(), "with a step over the batch or the channels")
    for axis, start, stop in zip(axes, starts, stops):
        if any(x.shape[axis] < abs(bound) < _NO_BOUND for bound in (start, stop)):
            site.builder.premises.append(x.shape[axis])  # a larger size would meet that bound
        x = site.part(x, axis % x.ndim, *slice(start, stop).indices(x.shape[axis])[:2])
    return strided(site, x, steps[2:]) if steps.max() > 1 else x


@converts("MaxPool", "AveragePool")
def pool(site: Site) -> Tensor:
    return site.reshape(_pooled(_with_a_width(site) if site.x.ndim == 3 else site), site.shape)


def _pooled(site: Site) -> Tensor:
    x, kernel, is_max = site.x, np.array(site.get("kernel_shape")), site.node.type == "MaxPool"
    site.require(x.ndim == 4, "except over one or two axes")
    window = _window(site, kernel.tolist())
    site.require((window.dilation == 1).all(), "with a dilation")
    if is_max and x.filling <= _LOWEST:
        window = window.around(x)
    elif x.border:
        x = with_border(site, x)
    stride, pad, wanted = window.stride, window.before, np.array(site.shape[2:])
    sizes = np.array(x.shape[2:])
    counts = -((kernel - sizes - 2 * pad) // stride) + 1
    counts -= pad.any() & ((counts - 1) * stride >= sizes + pad)
    site.require((counts >= wanted).all() and (pad < kernel).all(), "with this much padding")

    # A convolution rounds down at every size, so one picks from windows at every position.
    rounds_down = not site.get("ceil_mode") and (pad == window.after).all() and stride.max() > 1
    has_free_sizes = any(axis for _, axis in site.builder.source.free_axes)
    picks = rounds_down and ((counts != wanted).any() or has_free_sizes)
    options = _sizes("kernel_size", kernel, 0, False) | _sizes("pad", pad, 0, False)
    options |= {} if picks else _sizes("stride", stride, 1, False)
    y = site.layer("Pooling", x, pooling_param={"pool": "MAX" if is_max else "AVE", **options})
    if picks:
        y = strided(site, y, stride)
    for axis in (2, 3):
        y = site.part(y, axis, 0, site.shape[axis])
    if is_max:
        return y

    def correction(axis: int) -> np.ndarray:
        """Return Caffe's divisor for each window over ONNX's."""
        starts = np.arange(wanted[axis]) * stride[axis] - pad[axis]
        stops, size = starts + kernel[axis], sizes[axis]
        if site.get("count_include_pad"):
            theirs = np.minimum(stops, size + window.after[axis]) - starts
        else:
            theirs = np.minimum(stops, size) - np.maximum(starts, 0)
        return (np.minimum(stops, size + pad[axis]) - starts) / theirs

    return _corrected(site, y, np.outer(correction(0), correction(1)))


def _with_a_width(site: Site) -> Site:
    """Restate a pooling over one axis as one over two."""
    x = with_border(site, site.x) if site.x.border else site.x
    given = site.node.attributes
    options = {
        name: [*given[name], 1] for name in given.keys() & {"kernel_shape", "strides", "dilations"}
    }
    options |= {"pads": [given["pads"][0], 0, given["pads"][1], 0]} if "pads" in given else {}
    node = replace(site.node, attributes=given | options)
    return Site(site.builder, node, [site.reshape(x, (*x.shape, 1))], [(*site.shape, 1)])


def _corrected(site: Site, x: Tensor, factors: np.ndarray) -> Tensor:
    return x if np.allclose(factors, 1) else combined(site, "Scale", x, factors, fixed=True)


@converts("MaxRoiPool")
def roi_pool(site: Site) -> Tensor:
    options = dict(zip(("pooled_h", "pooled_w"), site.get("pooled_shape")))
    options["spatial_scale"] = site.get("spatial_scale", 1.0)
    return site.layer("ROIPooling", site.x, site.blob(site.inputs[1]), roi_pooling_param=options)


@converts("Resize", "Upsample")
def resize(site: Site) -> Tensor:
    x, is_old = site.x, site.builder.source.opset < 11
    for index in range(1, len(site.inputs)):
        site.constant(index, "size")
    site.require(x.ndim == 4 and x.shape[:2] == site.shape[:2], "except for a height and a width")
    mode = site.get("mode", "nearest")
    places = site.get("coordinate_transformation_mode", "asymmetric" if is_old else "half_pixel")
    if (mode, places) == ("linear", "align_corners") and not site.get("antialias"):
        return site.layer("Interp", x, interp_param=dict(zip(("height", "width"), site.shape[2:])))
    factors, rest = np.divmod(site.shape[2:], x.shape[2:])
    scales = site.get("scales", [], 1 if is_old else 2)
    site.require(not rest.any() and all(s == int(s) for s in scales), "except by whole factors")
    is_centred = places in ("half_pixel", "pytorch_half_pixel", "half_pixel_symmetric")
    rounding = site.get("nearest_mode", "floor" if is_old else "round_prefer_floor")
    repeats = (
        rounding.startswith("round")
        if is_centred
        else (places, rounding) == ("asymmetric", "floor")
    )
    if mode == "nearest" and repeats:
        return _each_channel(site, "Deconvolution", x, np.ones(factors), _Window.of(2, factors))
    is_known = is_centred or places == "asymmetric"
    site.require(mode == "linear" and is_known, f'in the mode "{mode}" with "{places}"')
    half = 0.5 * is_centred
    before, after = (factors // 2, factors // 2) if is_centred else (factors - 1, 0 * factors)
    ramps = [
        1 - np.abs((np.arange(-start, n + stop) + half) / n - half)
        for n, start, stop in zip(factors, before, after)
    ]
    window = _Window.of(2, factors, before, after)
    y = _each_channel(site, "Deconvolution", x, np.outer(*ramps), window)
    # At the edges, a neighbour that is absent must give its weight to the one that is there.
    sums = [
        np.interp((np.arange(size * n) + half) / n - half, [-1, 0, size - 1, size], [0, 1, 1, 0])
        for size, n in zip(x.shape[2:], factors)
    ]
    return _corrected(site, y, 1 / np.outer(*sums))
