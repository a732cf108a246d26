"""Converters of the layers that normalise."""

from collections.abc import Sequence

import numpy as np

from minicaffe.convert.onnx.graph import Operand, Site, converts


@converts("Softmax")
def softmax(site: Site) -> list[Operand]:
    return [site.op("Softmax", site.x, axis=site.layer.axis)]


def _moments(site: Site, axes: Sequence[int]) -> tuple[str, str]:
    """Return the bottom less its mean over `axes`, and its variance."""
    centred = site.op("Sub", site.x, site.op("ReduceMean", site.x, axes=axes))
    return centred, site.op("ReduceMean", site.op("Mul", centred, centred), axes=axes)


def _by_batch(site: Site, epsilon: float) -> str:
    centred, variance = _moments(site, [0, *range(2, len(site.x.shape))])
    return site.op("Div", centred, site.op("Sqrt", site.op("Add", variance, epsilon)))


@converts("BatchNorm")
def batch_norm(site: Site) -> list[Operand]:
    layer, epsilon = site.layer, site.layer.epsilon
    mean, variance, weight, *own = site.weights
    if not layer.uses_stored:
        return [_scaled(site, _by_batch(site, epsilon), own)]
    share = 1 if layer.keeps_averages else 1 / weight[0] if weight[0] else 0
    mean, variance = mean * share, variance * share
    if len(site.x.shape) < 2:
        normal = site.op("Div", site.op("Sub", site.x, mean), np.sqrt(variance + epsilon))
        return [_scaled(site, normal, own)]
    own = own or [np.ones_like(mean), np.zeros_like(mean)]
    return [site.op("BatchNormalization", site.x, *own, mean, variance, epsilon=epsilon)]


@converts("BN")
def bn(site: Site) -> list[Operand]:
    layer, vectors = site.layer, [array.ravel() for array in site.weights]
    if layer.uses_batch:
        axes = [0, *range(2, len(site.x.shape))]
        moments = site.op("ReduceMean", site.x, axes=axes), _moments(site, axes)[1]
        y = _scaled(site, _by_batch(site, layer.epsilon), vectors[:2])
        return [y, *(site.reshape(moment, 1, -1, 1, 1) for moment in moments)]
    if not layer.stores:
        return [_scaled(site, site.x, vectors)]
    if not layer.param.bn_param.inverse_std:
        return [site.op("BatchNormalization", site.x, *vectors, epsilon=layer.epsilon)]
    slope, bias, mean, inverse = vectors
    return [_scaled(site, site.x, [slope * inverse, bias - mean * slope * inverse])]


def _scaled(site: Site, x: Operand, scale_and_shift: Sequence[np.ndarray]) -> Operand:
    per_channel = (-1, *[1] * (len(site.x.shape) - 2))
    return site.affine(x, *(vector.reshape(per_channel) for vector in scale_and_shift))


@converts("MVN")
def mvn(site: Site) -> list[Operand]:
    y, added = _standardised(site), list(range(len(site.x.shape), len(site.top[0].shape)))
    return [site.op("Unsqueeze", y, added) if added else y]


def _standardised(site: Site) -> Operand:
    axes = list(range(site.layer.axis, len(site.x.shape)))
    if not axes:  # each value is its own mean
        return site.zeros_like(site.x)
    centred, variance = _moments(site, axes)
    if not site.layer.divides:
        return centred
    return site.op("Div", centred, site.op("Add", site.op("Sqrt", variance), site.layer.eps))


@converts("LRN")
def lrn(site: Site) -> list[Operand]:
    layer, size = site.layer, site.layer.size
    if layer.across and layer.alpha > 0 and layer.beta > 0:  # ONNX Runtime takes no others
        return [site.op("LRN", site.x, size=size, alpha=layer.alpha, beta=layer.beta, bias=layer.k)]
    squares = site.op("Mul", site.x, site.x)
    if layer.across:  # an image is one plane, with a channel to a row
        squares = site.reshape(squares, 0, 1, site.x.size(1), -1)
    window = [size, 1 if layer.across else size]
    pads = [side // 2 for side in window] * 2
    mean = site.op("AveragePool", squares, kernel_shape=window, pads=pads, count_include_pad=1)
    base = site.affine(site.as_top(mean) if layer.across else mean, layer.alpha, layer.k)
    return [site.op("Mul", site.x, site.op("Pow", base, -layer.beta))]


@converts("Normalize")
def normalize(site: Site) -> list[Operand]:
    layer, rank = site.layer, len(site.x.shape)
    axes = list(range(1, rank if layer.across_spatial else 2))
    squares = site.op("ReduceSum", site.op("Mul", site.x, site.x), axes)
    unit = site.op("Div", site.x, site.op("Sqrt", site.op("Add", squares, layer.epsilon)))
    return [site.op("Mul", unit, site.weights[0].reshape(-1, *[1] * (rank - 2)))]


@converts("UnitNorm")
def unit_norm(site: Site) -> list[Operand]:
    layer, added = site.layer, list(range(len(site.x.shape), 4))
    x = site.op("Unsqueeze", site.x, added) if added else site.x
    sums = site.op("ReduceL1" if layer.is_l1 else "ReduceSumSquare", x, axes=[1])
    norm = site.op("Add", sums, layer.epsilon)
    norm = norm if layer.is_l1 else site.op("Sqrt", norm)
    unit = site.op("Div", x, norm)
    return [unit if len(site.top[0].shape) == 4 else site.op("Squeeze", unit, added), norm]
