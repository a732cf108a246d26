"""Converters of the operators that work on one value at a time, or normalise."""

import math

import numpy as np

from minicaffe.convert.from_onnx.builder import Site, Tensor, converts

_TYPES = {"Abs": "AbsVal", "Relu": "ReLU", "Softplus": "BNLL", "Tanh": "TanH"}
_TYPES |= {name: name for name in ("Exp", "Log", "Sigmoid")}
_POWERS = {"Neg": (-1, 0, 1), "Reciprocal": (1, 0, -1), "Sqrt": (1, 0, 0.5)}
_HIGHEST = float(np.finfo(np.float32).max)
_FLOAT = 1  # ONNX's number for the type


@converts(*_TYPES)
def plain(site: Site) -> Tensor:
    return site.layer(_TYPES[site.node.type], site.x)


@converts(*_POWERS)
def power(site: Site) -> Tensor:
    return site.power(site.x, *_POWERS[site.node.type])


@converts("Identity", "Dropout", "Cast")
def identity(site: Site) -> Tensor:
    site.require(site.get("to", _FLOAT) == _FLOAT, "unless it gives floats")
    site.require(not site.get("training_mode", index=2), "in training mode")
    return site.x


@converts("LeakyRelu")
def leaky_relu(site: Site) -> Tensor:
    return site.layer("ReLU", site.x, relu_param={"negative_slope": site.get("alpha", 0.01)})


@converts("Elu")
def elu(site: Site) -> Tensor:
    return site.layer("ELU", site.x, elu_param={"alpha": site.get("alpha", 1.0)})


@converts("PRelu")
def prelu(site: Site) -> Tensor:
    x, slopes = site.x, site.constant(1, "slopes")
    site.require(x.ndim > 1, "without an axis of channels")
    by_channel = (1, x.shape[1], *[1] * (x.ndim - 2))
    is_by_channel = np.array(slopes, ndmin=x.ndim).shape == by_channel
    site.require(slopes.size == 1 or is_by_channel, "unless the slopes go by channel")
    return site.layer(
        "PReLU", x, weights=[slopes], prelu_param={"channel_shared": slopes.size == 1}
    )


def clipped(site: Site, x: Tensor, low: float = -math.inf, high: float = math.inf) -> Tensor:
    low, high = max(min(low, high), -_HIGHEST), min(high, _HIGHEST)
    if (low, high) == (0, _HIGHEST):
        return site.layer("ReLU", x)
    return site.layer("Clip", x, clip_param={"min": low, "max": high})


@converts("Clip")
def clip(site: Site) -> Tensor:
    bounds = site.get("min", -math.inf, 1), site.get("max", math.inf, 2)
    return clipped(site, site.x, *(np.asarray(bound).item() for bound in bounds))


def _product(site: Site, a: Tensor, b: Tensor) -> Tensor:
    return site.layer("Eltwise", a, b, eltwise_param={"operation": "PROD"})


@converts("HardSigmoid")
def hard_sigmoid(site: Site) -> Tensor:
    return clipped(site, site.power(site.x, site.get("alpha", 0.2), site.get("beta", 0.5)), 0, 1)


@converts("HardSwish")
def hard_swish(site: Site) -> Tensor:
    return _product(site, site.x, clipped(site, site.power(site.x, 1 / 6, 0.5), 0, 1))


@converts("Mish")
def mish(site: Site) -> Tensor:
    return _product(site, site.x, site.layer("TanH", site.layer("BNLL", site.x)))


@converts("Softmax")
def softmax(site: Site) -> Tensor:
    x, is_old = site.x, site.builder.source.opset < 13
    axis = site.axis(1 if is_old else -1)
    if is_old:  # it then spans all the later axes too
        x = site.reshape(x, (*x.shape[:axis], math.prod(x.shape[axis:])))
    return site.reshape(site.layer("Softmax", x, softmax_param={"axis": axis}), site.shape)


@converts("BatchNormalization")
def batch_normalization(site: Site) -> Tensor:
    site.require(not site.get("training_mode"), "in training mode")
    scale, shift, mean, variance = (site.constant(i, "statistics") for i in range(1, 5))
    site.require(mean.ndim == 1, "with statistics for each position")
    options = {"use_global_stats": True, "eps": site.get("epsilon", 1e-5)}
    normal = site.layer("BatchNorm", site.x, weights=[mean, variance, 1], batch_norm_param=options)
    return site.layer("Scale", normal, weights=[scale, shift], scale_param={"bias_term": True})


@converts("LRN")
def lrn(site: Site) -> Tensor:
    site.require(site.get("size") % 2, "with an even size")
    options = {"alpha": site.get("alpha", 1e-4), "beta": site.get("beta", 0.75)}
    options |= {"local_size": site.get("size"), "k": site.get("bias", 1.0)}
    return site.layer("LRN", site.x, lrn_param=options)
