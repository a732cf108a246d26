"""Converters of the layers that multiply and add."""

import functools
import math

import numpy as np

from minicaffe.convert.onnx.graph import INT64, Operand, Site, Tensor, converts
from minicaffe.proto.caffe_pb2 import EltwiseParameter, ReductionParameter


@converts("NdConvolution")
@converts("Convolution", "ConvolutionDepthwise", "DepthwiseConvolution", "Deconvolution")
def convolution(site: Site) -> list[Operand]:
    layer = site.layer
    site.require(layer.window.kernel, "with no axis to slide along")
    kernel, stride, pad, dilation = layer.window
    operator = "ConvTranspose" if layer.type == "Deconvolution" else "Conv"
    weights = [site.name_of(array) for array in site.weights]
    window = {"kernel_shape": kernel, "strides": stride, "pads": pad * 2, "dilations": dilation}
    tops: list[Operand] = []
    for index, x in enumerate(site.bottom):
        images = x if layer.axis == 1 else site.reshape(x, -1, *x.sizes(layer.axis))
        y = site.op(operator, images, *weights, group=layer.groups, **window)
        is_shaped = layer.axis == 1 and len(site.top[index].shape) == len(x.shape)
        tops.append(y if is_shaped else site.as_top(y, index))
    return tops


@converts("InnerProduct")
def inner_product(site: Site) -> list[Operand]:
    layer = site.layer
    is_matrix = len(site.x.shape) == 2 and layer.axis == 1
    rows = site.x if is_matrix else site.op("Flatten", site.x, axis=layer.axis)
    y = site.op("Gemm", rows, *layer.weights_in_use(), transB=int(not layer.transposed))
    return [y if layer.axis == 1 else site.as_top(y)]


@converts("Embed")
def embed(site: Site) -> list[Operand]:
    table, *bias = site.weights
    return [site.affine(site.op("Gather", table, site.op("Cast", site.x, to=INT64)), 1, *bias)]


@converts("Scale", "Bias")
def scale(site: Site) -> list[Operand]:
    operands: list[Tensor | np.ndarray] = [*site.bottom[1:], *site.weights]
    y: Operand = site.x
    for operator, operand in zip(["Mul", "Add"][site.layer.type == "Bias" :], operands):
        # ONNX lines shapes up at their last axes, and Caffe at `axis`.
        rank = len(operand.shape)
        after = list(range(rank, len(site.x.shape) - site.layer.first_axis)) if rank else []
        if isinstance(operand, np.ndarray):
            y = site.op(operator, y, np.expand_dims(operand, after))
        else:
            y = site.op(operator, y, site.op("Unsqueeze", operand, after) if after else operand)
    return [y]


@converts("Axpy")
def axpy(site: Site) -> list[Operand]:
    a, x, y = site.bottom
    factors = site.reshape(a, 0, 0, *[1] * (len(x.shape) - 2))
    return [site.op("Add", site.op("Mul", x, factors), y)]


@converts("Eltwise")
def eltwise(site: Site) -> list[Operand]:
    operation, terms = site.layer.operation, list[Operand](site.bottom)
    if operation == EltwiseParameter.SUM:
        terms = [site.affine(x, factor) for x, factor in zip(terms, site.layer.coefficients)]
    operator = {EltwiseParameter.SUM: "Add", EltwiseParameter.PROD: "Mul"}.get(operation, "Max")
    return [functools.reduce(lambda a, b: site.op(operator, a, b), terms)]


@converts("Reduction")
def reduction(site: Site) -> list[Operand]:
    options, rank = site.layer.param.reduction_param, len(site.x.shape)
    axes = list(range(site.layer.axis, rank))
    operator = {
        ReductionParameter.ASUM: "ReduceL1",
        ReductionParameter.SUMSQ: "ReduceSumSquare",
        ReductionParameter.MEAN: "ReduceMean",
    }.get(options.operation)
    if operator:
        return [site.affine(site.op(operator, site.x, axes=axes, keepdims=0), options.coeff)]
    return [site.affine(site.op("ReduceSum", site.x, axes, keepdims=0), options.coeff)]


@converts("LSTM", "RNN")
def recurrent(site: Site) -> list[Operand]:
    return unrolled(site, site.bottom[1], *site.weights)


def unrolled(site: Site, continues: Operand, *params: np.ndarray) -> list[Operand]:
    """ONNX's own operators cannot restart a sequence in the middle. `params` are as in LSTM."""
    x, _, *rest = site.bottom
    exposed, is_lstm = site.layer.exposed, site.layer.type != "RNN"
    static, initial = rest[: len(rest) - exposed], rest[len(rest) - exposed :]
    if not exposed and site.bottom[1].name not in site.graph.constants:
        cure = "ONNX keeps no state between runs; pass it on with recurrent_param.expose_hidden"
        site.require(x.size(0) > 1, f"for a single step. {cure}")
        site.layer.warn(f"the export starts each run from 0, whatever the first markers. {cure}")
    w_x, bias, *weights = params
    inputs = site.reshape(x, 0, 0, math.prod(x.sizes(2)))
    drive = site.op("Add", site.op("MatMul", inputs, w_x.T), bias)
    for blob in static:
        drive = site.op("Add", drive, site.op("MatMul", site.op("Flatten", blob), weights.pop(0).T))
    w_h, keep = site.name_of(weights[0].T), site.reshape(continues, 0, 0, 1)

    zeros = site.zeros_like(site.slice(site.slice(drive, 0, 0, 1), 2, 0, site.layer.units))
    state: list[Operand] = [*initial] or [zeros] * site.layer.state_count
    hidden = []
    for step in range(x.size(0)):
        flags = site.slice(keep, 0, step, step + 1)
        h, *cell = (site.op("Mul", part, flags) for part in state)
        total = site.op("Add", site.slice(drive, 0, step, step + 1), site.op("MatMul", h, w_h))
        state = _lstm_step(site, total, cell[0]) if is_lstm else [site.op("Tanh", total)]
        hidden.append(state[0])
    y = site.op("Concat", *hidden, axis=0)
    if not is_lstm:
        y = site.op("Tanh", site.op("Add", site.op("MatMul", y, weights[1].T), weights[2]))
    return [y, *state[:exposed]]


def _lstm_step(site: Site, total: str, cell: str) -> list[Operand]:
    *gates, candidate = site.ops(4, "Split", total, axis=2)
    admit, remember, show = (site.op("Sigmoid", gate) for gate in gates)
    news = site.op("Mul", admit, site.op("Tanh", candidate))
    cell = site.op("Add", site.op("Mul", remember, cell), news)
    return [site.op("Mul", show, site.op("Tanh", cell)), cell]
