"""Converters of the layers that work on one value at a time."""

from minicaffe.convert.torch.code import call, spell, unless
from minicaffe.convert.torch.site import Site, converts

_MODULES = {"BNLL": "Softplus", "Mish": "Mish", "Sigmoid": "Sigmoid", "TanH": "Tanh"}


@converts(*_MODULES)
def plain(site: Site) -> str:
    return site.run(f"nn.{_MODULES[site.layer.type]}()")


def _rectifier(slope: float) -> str:
    return call("nn.LeakyReLU", slope) if slope else "nn.ReLU()"


@converts("ReLU")
def relu(site: Site) -> str:
    return site.run(_rectifier(site.layer.slope))


@converts("ReLU6")
def relu6(site: Site) -> str:
    if slope := site.layer.slope:
        return site.run(f"nn.Sequential({_rectifier(slope)}, nn.Hardtanh(-math.inf, 6.0))")
    return site.run("nn.ReLU6()")


@converts("Insanity")
def insanity(site: Site) -> str:
    return call("insanity", site.x, *site.layer.bounds, site.layer.slope, draws=site.training)


@converts("PReLU")
def prelu(site: Site) -> str:
    return site.run(call("nn.PReLU", site.layer.blobs[0].count), "weight", flat=True)


@converts("ELU")
def elu(site: Site) -> str:
    return site.run(call("nn.ELU", site.layer.numbers["alpha"]))


@converts("AbsVal")
def absolute(site: Site) -> str:
    return f"{site.x}.abs()"


@converts("NegSquare")
def negative_square(site: Site) -> str:
    return f"-{site.x}.square()"


@converts("Clip")
def clip(site: Site) -> str:
    return call("clip", site.x, site.layer.numbers["low"], site.layer.numbers["high"])


@converts("Swish")
def swish(site: Site) -> str:
    if (beta := site.layer.numbers["beta"]) == 1:
        return site.run("nn.SiLU()")
    return f"{site.x} * torch.sigmoid({affine(site.x, beta)})"


@converts("Threshold")
def threshold(site: Site) -> str:
    return f"({site.x} > {spell(site.layer.threshold)}).to({site.x}.dtype)"


def affine(x: str, scale: float, shift: float = 0) -> str:
    """Return the code for scale x + shift, without the steps that change nothing."""
    return f"{spell(scale)} * " * (scale != 1) + x + f" + {spell(shift)}" * (shift != 0)


def _inner(site: Site, x: str = "") -> str:
    return affine(x or site.x, site.layer.numbers["scale"], site.layer.numbers["shift"])


@converts("Power")
def power(site: Site) -> str:
    exponent = site.layer.numbers["power"]
    return _inner(site) if exponent == 1 else call("torch.pow", _inner(site), exponent)


@converts("Exp")
def exp(site: Site) -> str:
    return call("torch.exp", _inner(site))


@converts("ExpMax")
def exp_max(site: Site) -> str:
    return call("torch.exp", _inner(site, f"({site.x} - {site.x}.amax(1, keepdim=True))"))


@converts("Log")
def log(site: Site) -> str:
    return affine(call("torch.log", _inner(site)), site.layer.numbers["factor"])


@converts("Dropout")
def dropout(site: Site) -> str:
    options = site.layer.param.dropout_param
    drops = options.sample_weights_test or site.mode
    if drops is None and options.scale_train:
        return site.run(call("nn.Dropout", site.layer.ratio))
    scale_train = unless(options.scale_train, True)
    return site.run(call("Dropout", site.layer.ratio, drops=drops, scale_train=scale_train))
