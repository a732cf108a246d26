"""Converters of the operators that add, multiply and reduce."""

import functools
import math

import numpy as np

from minicaffe.convert.from_onnx.activations import clipped
from minicaffe.convert.from_onnx.builder import Site, Tensor, Value, converts
from minicaffe.convert.from_onnx.layout import expanded
from minicaffe.convert.from_onnx.source import Shape

_OPERATIONS = {"Bias": "SUM", "Scale": "PROD"}
_REDUCTIONS = {"ReduceSum": "SUM", "ReduceMean": "MEAN", "ReduceL1": "ASUM"}
_REDUCTIONS |= {"ReduceSumSquare": "SUMSQ", "ReduceL2": "SUMSQ"}


def combined(site: Site, type: str, a: Value, b: Value, fixed: bool = False) -> Tensor:
    """Add (Bias) or multiply (Scale), with NumPy's broadcasting."""
    shape = np.broadcast_shapes(a.shape, b.shape)
    if isinstance(a, np.ndarray) or (isinstance(b, Tensor) and b.shape == shape != a.shape):
        a, b = b, a
    x, block = expanded(site, site.blob(a), shape), f"{type.lower()}_param"
    if isinstance(b, np.ndarray) and b.size == 1:
        return site.power(x, b.item()) if type == "Scale" else site.power(x, shift=b.item())
    if isinstance(b, Tensor) and b.shape == shape:
        return site.layer("Eltwise", x, b, eltwise_param={"operation": _OPERATIONS[type]})
    # These layers take a run of whole axes.
    own = (1,) * (len(shape) - b.ndim) + b.shape
    axes = [axis for axis, size in enumerate(own) if size != 1]
    if isinstance(b, Tensor) and b.ndim == len(shape) and own[0] == shape[0]:
        axes = [0, *axes]  # a batch of one may grow
    start, stop = (axes[0], axes[-1] + 1) if axes else (0, 0)
    if isinstance(b, Tensor):
        run = expanded(site, site.reshape(b, own[start:stop]), shape[start:stop])
        return site.layer(type, x, run, **{block: {"axis": start}})
    weights = np.broadcast_to(b.reshape(own[start:stop]), shape[start:stop])
    options = {block: {"axis": start, "num_axes": stop - start}}
    return site.layer(type, x, weights=[weights], fixed=fixed, **options)


@converts("Add", "Sum", "Mean", "Mul")
def add_or_multiply(site: Site) -> Tensor:
    type = "Scale" if site.node.type == "Mul" else "Bias"
    first, *rest = site.inputs
    whole = functools.reduce(functools.partial(combined, site, type), rest, first)
    return site.power(whole, 1 / len(site.inputs)) if site.node.type == "Mean" else whole


@converts("Sub")
def subtract(site: Site) -> Tensor:
    a, b = site.inputs
    if isinstance(a, Tensor) and isinstance(b, Tensor) and a.shape == b.shape:
        return site.layer("Eltwise", a, b, eltwise_param={"coeff": [1, -1]})
    return combined(site, "Bias", a, site.power(b, -1) if isinstance(b, Tensor) else -b)


@converts("Div")
def divide(site: Site) -> Tensor:
    a, b = site.inputs
    return combined(site, "Scale", a, site.power(b, power=-1) if isinstance(b, Tensor) else 1 / b)


@converts("Pow")
def power(site: Site) -> Tensor:
    exponent = site.constant(1, "exponent")
    site.require(exponent.size == 1, "with several exponents")
    return expanded(site, site.power(site.x, power=exponent.item()), site.shape)


@converts("Max", "Min")
def extreme(site: Site) -> Tensor:
    sign = 1 if site.node.type == "Max" else -1
    numbers = [v.item() for v in site.inputs if isinstance(v, np.ndarray) and v.size == 1]
    others = [v for v in site.inputs if isinstance(v, Tensor) or v.size != 1]
    y, *rest = (expanded(site, site.blob(value), site.shape) for value in others)
    if rest:
        signed = [site.power(x, sign) for x in (y, *rest)]
        y = site.power(site.layer("Eltwise", *signed, eltwise_param={"operation": "MAX"}), sign)
    for number in numbers:
        y = clipped(site, y, low=number) if sign > 0 else clipped(site, y, high=number)
    return y


def _inner_product(site: Site, x: Tensor, rows: np.ndarray, bias: np.ndarray | None) -> Tensor:
    options = {"num_output": len(rows)} | ({"axis": x.ndim - 1} if x.ndim != 2 else {})
    weights = [rows] if bias is None else [rows, np.broadcast_to(bias.ravel(), len(rows))]
    options |= {"bias_term": False} if bias is None else {}
    return site.layer("InnerProduct", x, weights=weights, inner_product_param=options)


@converts("MatMul")
def matmul(site: Site) -> Tensor:
    matrix = site.constant(1, "second matrix")
    site.require(matrix.ndim == 2, "unless its weights are one matrix")
    return _inner_product(site, site.x, matrix.T, None)


@converts("Gemm")
def gemm(site: Site) -> Tensor:
    x = site.permute(site.x, [1, 0]) if site.get("transA") else site.x
    matrix = site.get("alpha", 1.0) * site.constant(1, "second matrix")
    rows, bias = matrix if site.get("transB") else matrix.T, site.constant(2, "bias")
    bias = None if bias is None else site.get("beta", 1.0) * bias
    if bias is None or math.prod(bias.shape[:-1]) == 1:
        return _inner_product(site, x, rows, bias)
    return combined(site, "Bias", _inner_product(site, x, rows, None), bias)


@converts(*_REDUCTIONS, "ReduceMax")
def reduce(site: Site) -> Tensor:
    x, kind = site.x, site.node.type
    given = site.get("axes", index=1)
    site.require(given or not site.get("noop_with_empty_axes"), "with no axes")
    axes = sorted({axis % x.ndim for axis in given or range(x.ndim)})
    return site.reshape(_reduced(site, x, kind, axes), site.shape)


def _reduced(site: Site, x: Tensor, kind: str, axes: list[int]) -> Tensor:
    """The result has the right values in the right order, and any shape."""
    pool = {"ReduceMean": "AVE", "ReduceMax": "MAX"}.get(kind)
    if pool and x.ndim == 4 and axes == [2, 3]:
        return _pooled(site, x, pool)
    others = [axis for axis in range(x.ndim) if axis not in axes]
    x = site.permute(x, others + axes)
    if kind == "ReduceMax":
        y = _pooled(site, site.reshape(x, _as_planes(x.shape, len(others))), "MAX")
    else:
        options = {"operation": _REDUCTIONS[kind], "axis": len(others)}
        y = site.layer("Reduction", x, reduction_param=options)
    return site.power(y, power=0.5) if kind == "ReduceL2" else y


@converts("LogSoftmax")
def log_softmax(site: Site) -> Tensor:
    """The logarithm of a Softmax would be -inf for an unlikely class."""
    x, is_old = site.x, site.builder.source.opset < 13
    axes = list(range(site.axis(1), x.ndim)) if is_old else [site.axis(-1)]
    kept = [1 if axis in axes else size for axis, size in enumerate(x.shape)]

    def less(y: Tensor, each: Tensor) -> Tensor:
        return combined(site, "Bias", y, site.power(site.reshape(each, kept), -1))

    x = less(x, _reduced(site, x, "ReduceMax", axes))
    return less(x, site.layer("Log", _reduced(site, site.layer("Exp", x), "ReduceSum", axes)))


def _as_planes(shape: Shape, kept: int) -> Shape:
    batch = shape[0] if kept else 1
    return batch, math.prod(shape[:kept]) // batch, 1, math.prod(shape[kept:])


def _pooled(site: Site, x: Tensor, method: str) -> Tensor:
    return site.layer("Pooling", x, pooling_param={"pool": method, "global_pooling": True})


@converts("GlobalAveragePool", "GlobalMaxPool")
def global_pool(site: Site) -> Tensor:
    x = site.x if site.x.ndim == 4 else site.reshape(site.x, _as_planes(site.x.shape, 2))
    return site.reshape(_pooled(site, x, "MAX" if "Max" in site.node.type else "AVE"), site.shape)
