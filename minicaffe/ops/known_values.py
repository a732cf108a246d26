"""Small problems for each kind of kernel, with their answers from NumPy, for `selftest`."""

import functools
from collections.abc import Callable, Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from minicaffe.device import Fault, View, current, public_call
from minicaffe.errors import DataError
from minicaffe.ops import batch_norm, conv, lrn_pixels_cpu, pooling, rearrange
from minicaffe.ops.epilogue import Epilogue
from minicaffe.ops.forks.suppress import suppress
from minicaffe.ops.gemm import gemm
from minicaffe.ops.geometry import Geometry
from minicaffe.ops.labels import Labels
from minicaffe.ops.map import Map
from minicaffe.ops.reduce import total
from minicaffe.ops.softmax import softmax
from minicaffe.ops.update import Batch, Coefficients, Slot
from minicaffe.plan.traits import Layout

Results = Iterator[tuple[View, np.ndarray]]  # what a kernel gave, and what it should have


def largest_error(check: Callable[[], Results]) -> float:
    with public_call():
        errors = [
            np.abs(view.read() - known).max() / np.abs(known).max() for view, known in check()
        ]
    return float(np.max(errors))


def _random(*shape: int) -> np.ndarray:
    return np.random.default_rng(shape).standard_normal(shape).astype(np.float32).astype(float)


def _element_wise() -> Results:
    x, y = _random(37, 5), View.zeros(5, 37)
    Map("y = vlog(1.0f + vexp(x)) + vtanh(x) * vsqrt(vabs(x))")(y=y, x=View.of(x).T)
    yield y, (np.log1p(np.exp(x)) + np.tanh(x) * np.sqrt(np.abs(x))).T


def _reductions() -> Results:
    x = _random(3, 7, 4099)
    for axes in ((0,), (0, 2), (0, 1, 2)):
        known = np.abs(x).sum(axes, keepdims=True)
        total(result := View.zeros(*known.shape), x=View.of(np.abs(x)))
        yield result, known


def _products() -> Results:
    for rows in (1, 37):
        a, b, c = _random(rows, 301), _random(45, 301), View.zeros(rows, 45)
        gemm(c, View.of(a), View.of(b).T)
        yield c, a @ b.T


def _geometry(
    groups: int, channels: int, outputs: int, size: int, kernel: int, stride: int
) -> Geometry:
    return Geometry.of(
        images=2,
        groups=groups,
        channels=channels,
        outputs=outputs,
        size=(size,) * 2,
        out_size=((size - 1) // stride + 1,) * 2,
        kernel=(kernel,) * 2,
        stride=(stride,) * 2,
        pad=(kernel // 2,) * 2,
    )


def _convolution(groups: int, channels: int, outputs: int, kernel: int, stride: int) -> Results:
    pad, size = kernel // 2, 13
    g = _geometry(groups, channels, outputs, size, kernel, stride)
    out = g.out_width
    x, dy = _random(2, groups, channels, size, size), _random(2, groups, outputs, out, out)
    w = _random(groups, outputs, channels, kernel, kernel)
    padded = np.pad(x, [(0, 0)] * 3 + [(pad, pad)] * 2)
    windows = sliding_window_view(padded, (kernel, kernel), (3, 4))[:, :, :, ::stride, ::stride]
    y, dx, dw = (View.zeros(*array.shape) for array in (dy, x, w))
    conv.forward(y, View.of(x), View.of(w), g, Epilogue(slope=0))
    yield y, np.einsum("ngchwij,gocij->ngohw", windows, w, optimize=True).clip(0)
    conv.weight_gradient(dw, View.of(dy), View.of(x), g)
    yield dw, np.einsum("ngchwij,ngohw->gocij", windows, dy, optimize=True)
    conv.data_gradient(dx, View.of(dy), View.of(w), g)
    spread = np.zeros(padded.shape)
    for i, j in np.ndindex(kernel, kernel):
        seen = spread[..., i::stride, j::stride][..., :out, :out]
        seen += np.einsum("ngohw,goc->ngchw", dy, w[..., i, j])
    yield dx, spread[..., pad : pad + size, pad : pad + size]


def _channels_last(values: np.ndarray) -> View:
    return View.of(values.transpose(0, 2, 3, 1)).transpose((0, 3, 1, 2))


def _convolution_of_pixels(groups: int, channels: int, outputs: int, kernel: int) -> Results:
    """As a net that only runs forward does it: channels-last, if the device likes that."""
    pad, size = kernel // 2, 9
    g = _geometry(groups, channels, outputs, size, kernel, 1)
    x, z = (_random(2, groups * count, size, size) for count in (channels, outputs))
    w = _random(groups, outputs, channels, kernel, kernel)
    padded = np.pad(x.reshape(2, groups, channels, size, size), [(0, 0)] * 3 + [(pad, pad)] * 2)
    windows = sliding_window_view(padded, (kernel, kernel), (3, 4))
    sums = np.einsum("ngchwij,gocij->ngohw", windows, w, optimize=True).reshape(z.shape)
    laid_out = _channels_last if current().cpu_kernels else View.of
    source = View.of(x) if conv.layout(g) is Layout.INTO_PIXELS else laid_out(x)
    y, scaled = laid_out(0 * z), laid_out(0 * z)
    conv.forward(y, source, View.of(w), g, Epilogue(slope=0, residual=laid_out(z), scaled=scaled))
    yield scaled, sums
    yield y, (sums + z).clip(0)


def _convolutions_of_pixels() -> Results:
    for sizes in ((1, 19, 35, 1), (1, 3, 19, 3), (1, 35, 37, 3), (19, 1, 1, 3)):
        yield from _convolution_of_pixels(*sizes)


def _changes_of_layout() -> Results:
    x = _random(2, 19, 5, 7)
    rearrange.copy(pixels := _channels_last(0 * x), View.of(x))
    yield pixels, x
    if current().cpu_kernels:
        lrn_pixels_cpu.normalise_pixels(normal := _channels_last(0 * x), pixels, 1, 2, 0.5, 0.75)
        yield normal, x / (2 + 0.5 * x * x) ** 0.75
    rearrange.copy(planes := View.zeros(*x.shape), pixels)
    yield planes, x


def _suppression() -> Results:
    boxes = np.array([[left, 0, left + 4, 4] for left in range(21)], np.float32)
    yield View.of(suppress(boxes, np.zeros(21), 0.5, 21)), np.arange(0, 21, 2)


def _pooling() -> Results:
    g = Geometry.of(
        images=2, groups=3, size=(10, 22), out_size=(5, 11), kernel=(2, 2), stride=(2, 2)
    )
    x = _random(6, 5, 2, 11, 2)
    y, winners, dx = View.zeros(6, 5, 1, 11, 1), View.zeros(6, 5, 11), View.zeros(*x.shape)
    pooling.average_pool(y, View.of(x), g)
    yield y, x.mean((2, 4), keepdims=True)
    pooling.max_pool(y, winners, View.of(x), g)
    yield y, (best := x.max((2, 4), keepdims=True))
    pooling.max_pool_gradient(dx, y, winners, g)
    yield dx, x * (x == best)


def _softmax() -> Results:
    for x in (_random(5, 67, 1), _random(2, 5, 67)):
        softmax(y := View.zeros(*x.shape), View.of(x))
        yield y, np.exp(x) / np.exp(x).sum(1, keepdims=True)


def _batch_norm() -> Results:
    x, y = 3 + _random(3, 5, 67), View.zeros(3, 5, 67)
    batch_norm.normalise(y, View.of(x), View.zeros(5), View.zeros(5), 0, Epilogue())
    yield y, (x - x.mean((0, 2), keepdims=True)) / x.std((0, 2), keepdims=True)


def _update() -> Results:
    before = _random(3, 301)
    weights, grads = map(View.of, before[:2])
    batch = Batch("sgd", [Slot((301,), rate_mult=0.25)], 1)
    batch.history[0][0].write(before[2])
    numbers = Coefficients(largest_norm=0, scale=1, l1=0, l2=0.1, beta1=0.9, beta2=0, delta=0)
    batch.update([weights], [grads], View.of([2]), None, numbers, True)
    yield weights, before[0] - 0.9 * before[2] - 0.5 * (before[1] + 0.1 * before[0])


def _transfers() -> Results:
    view = View.zeros(3, 301)
    for scale in (1, 2, 3):
        view.send(scale * _random(3, 301), ahead=True)
    yield view, 3 * _random(3, 301)


def _labels() -> Results:
    scores, picked = _random(3, 5, 1), View.zeros(3)
    labels = Labels((3, 5, 1), 7, Fault(lambda value, _: DataError(f"{value:g} was refused")))
    labels.check(View.of([4, 7, 0]))
    labels.pick(picked, View.of(scores), 9)
    yield picked, np.array([scores[0, 4, 0], 9, scores[2, 0, 0]])


CHECKS: dict[str, Callable[[], Results]] = {
    "transfers": _transfers,
    "element-wise": _element_wise,
    "reductions": _reductions,
    "matrix products": _products,
    "convolution 1 x 1": functools.partial(_convolution, 1, 19, 35, 1, 1),
    "convolution 3 x 3": functools.partial(_convolution, 1, 35, 37, 3, 1),
    "convolution, strided": functools.partial(_convolution, 2, 3, 19, 5, 2),
    "convolution, depthwise": functools.partial(_convolution, 5, 1, 1, 3, 2),
    "convolution, fused": _convolutions_of_pixels,
    "changes of layout": _changes_of_layout,
    "pooling": _pooling,
    "softmax": _softmax,
    "batch normalisation": _batch_norm,
    "labels": _labels,
    "box suppression": _suppression,
    "solver update": _update,
}
