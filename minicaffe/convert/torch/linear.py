"""Converters of the layers that multiply and add."""

from minicaffe.convert.torch.activations import affine
from minicaffe.convert.torch.code import call, per_axis, unless
from minicaffe.convert.torch.site import Site, converts
from minicaffe.proto.caffe_pb2 import EltwiseParameter, ReductionParameter


def _bias(site: Site) -> bool | None:
    return unless(len(site.layer.blobs) == 2, True)


def _filters(site: Site, kind: str) -> str:
    layer = site.layer
    kernel, stride, pad, dilation = map(per_axis, layer.window)
    code = call(
        kind,
        *(layer.channels, layer.outputs, kernel),
        stride=unless(stride, 1),
        padding=unless(pad, 0),
        dilation=unless(dilation, 1),
        groups=unless(layer.groups, 1),
        bias=_bias(site),
    )
    return site.declare(code, "weight", "bias")


@converts("Convolution", "ConvolutionDepthwise", "DepthwiseConvolution", "NdConvolution")
@converts("Deconvolution")
def convolution(site: Site) -> str:
    kind, axis, axes = site.layer.type, site.layer.axis, len(site.layer.window.kernel)
    site.require(1 <= axes <= 3, f"with {axes} axes to slide along")
    module = _filters(site, f"nn.Conv{'Transpose' * (kind == 'Deconvolution')}{axes}d")

    def applied(x: str) -> str:
        y = f"{module}({x})"  # PyTorch takes a sample without a batch too
        if axis > 1:
            y = f"{module}({x}.flatten(0, {axis - 1})).unflatten(0, {x}.shape[:{axis}])"
        return call(f"{y}.squeeze", *range(axis + 1, site.rank)) if kind == "NdConvolution" else y

    return ", ".join(map(applied, site.bottom))


@converts("DeformableConvolution")
def deformable_convolution(site: Site) -> str:
    return call(_filters(site, "DeformableConv2d"), *site.bottom)


@converts("InnerProduct")
def inner_product(site: Site) -> str:
    layer = site.layer
    kind = "TransposedLinear" if layer.transposed else "nn.Linear"
    kind = kind if layer.row_epsilon is None else "UnitLinear"
    code = call(kind, layer.inputs, layer.outputs, eps=layer.row_epsilon, bias=_bias(site))
    rows = site.x + f".flatten({layer.axis})" * (site.rank > layer.axis + 1)
    return f"{site.declare(code, 'weight', 'bias')}({rows})"


@converts("Embed")
def embed(site: Site) -> str:
    return site.run(call("Embed", *site.layer.blobs[0].shape, bias=_bias(site)), "weight", "bias")


@converts("Scale", "Bias")
def scale(site: Site) -> str:
    layer, axis = site.layer, unless(site.layer.first_axis, 1)
    y = site.x
    if len(site.bottom) == 2:
        operator = "*" if layer.type == "Scale" else "+"
        y += f" {operator} {call('along', site.bottom[1], site.x, axis=axis)}"
    if not layer.blobs:
        return y
    if layer.type == "Scale" and len(site.bottom) == 1:
        code = call("Scale", *layer.blobs[0].shape, axis=axis, bias=_bias(site))
        return site.run(code, "weight", "bias")
    return f"{site.declare(call('Bias', *layer.blobs[0].shape, axis=axis), 'bias')}({y})"


@converts("Axpy")
def axpy(site: Site) -> str:
    a, x, y = site.bottom
    return f"along({a}.flatten(1), {x}, axis=0) * {x} + {y}"


@converts("Eltwise")
def eltwise(site: Site) -> str:
    if site.layer.operation == EltwiseParameter.SUM:
        return " + ".join(map(affine, site.bottom, site.layer.coefficients))
    if site.layer.operation == EltwiseParameter.PROD:
        return " * ".join(site.bottom)
    return call("maximum", *site.bottom)


@converts("Reduction")
def reduction(site: Site) -> str:
    options = site.layer.param.reduction_param
    method = {
        ReductionParameter.SUM: "sum",
        ReductionParameter.ASUM: "abs().sum",
        ReductionParameter.SUMSQ: "square().sum",
        ReductionParameter.MEAN: "mean",
    }[options.operation]
    return affine(f"{site.x}.flatten({site.layer.axis}).{method}(-1)", options.coeff)


@converts("ChannelNorm")
def channel_norm(site: Site) -> str:
    return f"{site.x}.norm(dim=1, keepdim=True)"
