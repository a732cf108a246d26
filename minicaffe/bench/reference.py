"""The benchmark's layers in NumPy, which shares no arithmetic with the kernels that it checks.

A function takes a layer as `workloads.prepare` lists it, its bottoms and its parameters. It returns
the top and, if the benchmark trains such a layer, a function from the top's gradient to those of
the bottoms and the parameters.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy import ndarray

Layer = dict[str, Any]
Backward = Callable[[ndarray], list[ndarray]]
Result = tuple[ndarray, Backward | None]


def _per_channel(values: ndarray) -> ndarray:
    return values.reshape(-1, 1, 1)


def _channel_sums(values: ndarray) -> ndarray:
    return values.sum((0, 2, 3), np.float64).astype(np.float32)


class _Windows:
    """A layer's square windows on images of one shape."""

    def __init__(self, layer: Layer, shape: tuple[int, ...], round_up: bool) -> None:
        self.kernel, self.shape = layer["kernel_size"], shape
        self.stride, self.pad = layer.get("stride", 1), layer.get("pad", 0)
        room = 2 * self.pad - self.kernel + round_up * (self.stride - 1)
        self.sizes = [(size + room) // self.stride + 1 for size in shape[2:]]

    def gather(self, x: ndarray, outside: float) -> ndarray:
        """Return images x channels x taps x rows x columns."""
        padded = self._padded(x, outside)
        return np.stack([padded[tap] for tap in self._taps()], 2)

    def scatter(self, windows: ndarray) -> ndarray:
        """Add each value to the place that `gather` took it from."""
        padded = self._padded(np.zeros(self.shape, np.float32), 0)
        for number, tap in enumerate(self._taps()):
            padded[tap] += windows[:, :, number]
        return padded[..., self.pad :, self.pad :][..., : self.shape[2], : self.shape[3]]

    def _padded(self, x: ndarray, outside: float) -> ndarray:
        margins = [(0, 0)] * 2 + [(self.pad, self.pad + self.stride - 1)] * 2
        return np.pad(x, margins, constant_values=outside)

    def _taps(self) -> Iterator[tuple[Any, ...]]:
        for tap in np.ndindex(self.kernel, self.kernel):
            ends = [first + self.stride * (size - 1) + 1 for first, size in zip(tap, self.sizes)]
            yield (..., *(slice(first, end, self.stride) for first, end in zip(tap, ends)))


def _convolution(layer: Layer, x: ndarray, weights: ndarray, *bias: ndarray) -> Result:
    windows, groups = _Windows(layer, x.shape, round_up=False), layer.get("group", 1)
    filters = weights.reshape(groups, len(weights) // groups, -1)

    def columns() -> ndarray:
        return windows.gather(x, 0).reshape(len(x), groups, filters.shape[2], -1)

    def backward(dy: ndarray) -> list[ndarray]:
        rows = dy.reshape(len(x), *filters.shape[:2], -1)
        dx = (filters.swapaxes(1, 2) @ rows).reshape(*x.shape[:2], -1, *windows.sizes)
        dw = (rows @ columns().swapaxes(2, 3)).sum(0).reshape(weights.shape)
        return [windows.scatter(dx), dw, *(_channel_sums(dy) for _ in bias)]

    y = (filters @ columns()).reshape(len(x), -1, *windows.sizes)
    return y + _per_channel(bias[0]) if bias else y, backward


def _inner_product(layer: Layer, x: ndarray, weights: ndarray, bias: ndarray) -> Result:
    rows = x.reshape(len(x), -1)
    y = rows @ weights.T + bias
    return y, lambda dy: [(dy @ weights).reshape(x.shape), dy.T @ rows, dy.sum(0)]


def _pooling(layer: Layer, x: ndarray) -> Result:
    """The bundled nets average whole planes, and otherwise take maxima."""
    if layer.get("global_pooling"):
        y = x.mean((2, 3), keepdims=True)
        return y, lambda dy: [np.broadcast_to(dy / x[0, 0].size, x.shape)]
    windows = _Windows(layer, x.shape, round_up=True)

    def backward(dy: ndarray) -> list[ndarray]:
        winners = windows.gather(x, -np.inf).argmax(2)[:, :, None]
        return [windows.scatter(dy[:, :, None] * (winners == _per_channel(taps)))]

    taps = np.arange(windows.kernel**2)
    return windows.gather(x, -np.inf).max(2), backward


def _batch_norm(layer: Layer, x: ndarray, *sums: ndarray) -> Result:
    def mean(values: ndarray) -> ndarray:
        return _per_channel(_channel_sums(values) / x[:, 0].size)

    if layer["phase"] == "TEST":
        centre, variance = (_per_channel(total / sums[2]) for total in sums[:2])
        return (x - centre) / np.sqrt(variance + 1e-5), None
    y = x - mean(x)
    y /= (deviation := np.sqrt(mean(y * y) + 1e-5))
    return y, lambda dy: [(dy - mean(dy) - y * mean(dy * y)) / deviation]


def _scale(layer: Layer, x: ndarray, factors: ndarray, bias: ndarray) -> Result:
    y = x * _per_channel(factors) + _per_channel(bias)
    return y, lambda dy: [dy * _per_channel(factors), _channel_sums(dy * x), _channel_sums(dy)]


def _relu(layer: Layer, x: ndarray) -> Result:
    y = np.maximum(x, 0)
    return y, lambda dy: [dy * (y > 0)]


def _lrn(layer: Layer, x: ndarray) -> Result:
    size = layer["local_size"]
    squares = np.pad(x * x, [(0, 0), (size // 2, size // 2), (0, 0), (0, 0)])
    mean = sum(squares[:, first : first + x.shape[1]] for first in range(size)) / size
    return x * (1 + layer["alpha"] * mean) ** -layer["beta"], None


def _softmax(layer: Layer, x: ndarray) -> Result:
    grown = np.exp(x - x.max(1, keepdims=True))
    return grown / grown.sum(1, keepdims=True), None


def _softmax_loss(layer: Layer, x: ndarray, labels: ndarray) -> Result:
    chances, chosen = _softmax(layer, x)[0], labels[:, None] == np.arange(x.shape[1])
    loss = np.array(-np.log(chances[chosen]).mean())
    return loss, lambda dy: [dy * (chances - chosen) / len(x)]


LAYERS: dict[str, Callable[..., Result]] = {
    "BatchNorm": _batch_norm,
    "Concat": lambda layer, *parts: (np.concatenate(parts, 1), None),
    "Convolution": _convolution,
    "Dropout": lambda layer, x: (x, None),
    "Eltwise": lambda layer, a, b: (a + b, lambda dy: [dy, dy]),
    "InnerProduct": _inner_product,
    "LRN": _lrn,
    "Pooling": _pooling,
    "ReLU": _relu,
    "Scale": _scale,
    "Softmax": _softmax,
    "SoftmaxWithLoss": _softmax_loss,
}
