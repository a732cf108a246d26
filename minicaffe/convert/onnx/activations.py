"""Converters of the layers that work on one value at a time."""

import math

from minicaffe.convert.onnx.graph import FLOAT, Operand, Site, converts

_OPERATORS = {"AbsVal": "Abs", "BNLL": "Softplus", "Sigmoid": "Sigmoid", "TanH": "Tanh"}


@converts(*_OPERATORS)
def plain(site: Site) -> list[Operand]:
    return [site.op(_OPERATORS[site.layer.type], site.x)]


def _rectified(site: Site, slope: float) -> str:
    return site.op("LeakyRelu", site.x, alpha=slope) if slope else site.op("Relu", site.x)


@converts("ReLU")
def relu(site: Site) -> list[Operand]:
    return [_rectified(site, site.layer.slope)]


@converts("Insanity")
def insanity(site: Site) -> list[Operand]:
    site.require(not site.layer.training, "while its slopes are random, as they are in TRAIN")
    return [_rectified(site, site.layer.slope)]


@converts("Mish")
def mish(site: Site) -> list[Operand]:
    return [site.op("Mul", site.x, site.op("Tanh", site.op("Softplus", site.x)))]


@converts("ReLU6")
def relu6(site: Site) -> list[Operand]:
    if slope := site.layer.param.relu6_param.negative_slope:
        return [site.op("Min", _rectified(site, slope), 6.0)]
    return [site.op("Clip", site.x, 0.0, 6.0)]


@converts("PReLU")
def prelu(site: Site) -> list[Operand]:
    slopes = site.weights[0].reshape(-1, *[1] * (len(site.x.shape) - 2))
    return [site.op("PRelu", site.x, slopes)]


@converts("ELU")
def elu(site: Site) -> list[Operand]:
    return [site.op("Elu", site.x, alpha=site.layer.param.elu_param.alpha)]


@converts("Clip")
def clip(site: Site) -> list[Operand]:
    options = site.layer.param.clip_param
    return [site.op("Clip", site.x, options.min, options.max)]


@converts("Swish")
def swish(site: Site) -> list[Operand]:
    gate = site.op("Sigmoid", site.affine(site.x, site.layer.param.swish_param.beta))
    return [site.op("Mul", site.x, gate)]


@converts("Threshold")
def threshold(site: Site) -> list[Operand]:
    above = site.op("Greater", site.x, site.layer.param.threshold_param.threshold)
    return [site.op("Cast", above, to=FLOAT)]


@converts("Power")
def power(site: Site) -> list[Operand]:
    options = site.layer.param.power_param
    base = site.affine(site.x, options.scale, options.shift)
    return [base if options.power == 1 else site.op("Pow", base, options.power)]


def _log_of_base(base: float) -> float:
    return 1.0 if base == -1 else math.log(base)


@converts("Exp")
def exp(site: Site) -> list[Operand]:
    options = site.layer.param.exp_param
    factor = _log_of_base(options.base)
    return [site.op("Exp", site.affine(site.x, factor * options.scale, factor * options.shift))]


@converts("Log")
def log(site: Site) -> list[Operand]:
    options = site.layer.param.log_param
    natural = site.op("Log", site.affine(site.x, options.scale, options.shift))
    return [site.affine(natural, 1 / _log_of_base(options.base))]


@converts("Dropout")
def dropout(site: Site) -> list[Operand]:
    site.require(not site.layer.drops, "while it drops values at random, as it does in TRAIN")
    return [site.affine(site.x, site.layer.factor)]
