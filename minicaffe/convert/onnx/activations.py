"""Converters of the layers that work on one value at a time."""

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
    if slope := site.layer.slope:
        return [site.op("Min", _rectified(site, slope), 6.0)]
    return [site.op("Clip", site.x, 0.0, 6.0)]


@converts("PReLU")
def prelu(site: Site) -> list[Operand]:
    slopes = site.weights[0].reshape(-1, *[1] * (len(site.x.shape) - 2))
    return [site.op("PRelu", site.x, slopes)]


@converts("ELU")
def elu(site: Site) -> list[Operand]:
    return [site.op("Elu", site.x, alpha=site.layer.numbers["alpha"])]


@converts("Clip")
def clip(site: Site) -> list[Operand]:
    return [site.op("Clip", site.x, site.layer.numbers["low"], site.layer.numbers["high"])]


@converts("Swish")
def swish(site: Site) -> list[Operand]:
    gate = site.op("Sigmoid", site.affine(site.x, site.layer.numbers["beta"]))
    return [site.op("Mul", site.x, gate)]


@converts("Threshold")
def threshold(site: Site) -> list[Operand]:
    above = site.op("Greater", site.x, site.layer.threshold)
    return [site.op("Cast", above, to=FLOAT)]


def _inner(site: Site) -> Operand:
    return site.affine(site.x, site.layer.numbers["scale"], site.layer.numbers["shift"])


@converts("Power")
def power(site: Site) -> list[Operand]:
    exponent = site.layer.numbers["power"]
    return [_inner(site) if exponent == 1 else site.op("Pow", _inner(site), exponent)]


@converts("Exp")
def exp(site: Site) -> list[Operand]:
    return [site.op("Exp", _inner(site))]


@converts("Log")
def log(site: Site) -> list[Operand]:
    return [site.affine(site.op("Log", _inner(site)), site.layer.numbers["factor"])]


@converts("Dropout")
def dropout(site: Site) -> list[Operand]:
    site.require(not site.layer.drops, "while it drops values at random, as it does in TRAIN")
    return [site.affine(site.x, site.layer.factor)]
