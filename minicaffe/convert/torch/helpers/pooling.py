"""Helpers of exported programs: pooling that PyTorch's modules cannot do, and resizing."""

import math
from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.nn import functional as F


class Window:
    """Caffe's pooling window, which slides over the last axes.

    On the axes that `trims` marks, a last window that starts past the end is dropped. Darknet has
    an `extra` window.
    """

    def __init__(
        self,
        kernel: Sequence[int],
        stride: Sequence[int],
        pad: Sequence[int],
        ceil: bool = True,
        trims: Sequence[bool] | None = None,
        extra: int = 0,
    ) -> None:
        trims = trims or [any(pad)] * len(pad)
        self.axes = list(zip(range(-len(kernel), 0), kernel, stride, pad, trims))
        self.ceil, self.extra = ceil, extra

    def values(self, x: Tensor, fill: float = 0) -> Tensor:
        """Return the values under each window along a new last axis, with `fill` outside x."""
        rank = x.dim()
        for axis, side, step, edge, trims in self.axes:
            size = x.shape[rank + axis]
            last = (size + 2 * edge - side + (step - 1) * self.ceil) // step + self.extra
            if trims:  # in arithmetic that torch.jit.trace can follow
                last = last - 1 + (last * step < size + edge)
            edges = [0, 0] * (len(self.axes) - 1) + [edge, last * step + side - size - edge]
            x = F.pad(x, edges, value=fill).unfold(rank + axis, side, step)
        return x.flatten(rank)


def max_pool(x: Tensor, window: Window) -> tuple[Tensor, Tensor]:
    """Return each window's first maximum, and its place within the plane."""
    y, taps = window.values(x, torch.finfo(x.dtype).min).max(-1)
    plane = x.shape[-len(window.axes) :]
    places = window.values(torch.arange(math.prod(plane), device=x.device).reshape(plane), -1)
    return y, places.expand(*y.shape, -1).gather(-1, taps[..., None])[..., 0].to(x.dtype)


def average_pool(x: Tensor, window: Window) -> Tensor:
    """A window's size counts the pad, but not what hangs over beyond that."""
    y = window.values(x).sum(-1)
    for axis, side, step, edge, _ in window.axes:
        room = x.shape[axis] + 2 * edge - step * torch.arange(y.shape[axis], device=x.device)
        y = y / room.clamp(1, side).reshape(-1, *[1] * (-1 - axis))
    return y


def stochastic_pool(x: Tensor, window: Window, draws: bool) -> Tensor:
    """Draw from each window with a chance in proportion to size, or give the mean of such draws."""
    values = window.values(x)
    if draws:
        lots = values.detach() / torch.empty_like(values).exponential_()
        return values.gather(-1, lots.argmax(-1, keepdim=True))[..., 0]
    total = values.sum(-1)
    return values.square().sum(-1) / torch.where(total > 0, total, math.inf)


def pyramid(x: Tensor, height: int, pool: Callable[[Tensor, Window], Tensor]) -> Tensor:
    """Pool into 1 x 1, 2 x 2, 4 x 4 ... bins, and join the results."""
    levels = []
    for bins in (2**level for level in range(height)):
        kernel = [math.ceil(size / bins) for size in x.shape[2:]]
        pad = [(side * bins - size + 1) // 2 for side, size in zip(kernel, x.shape[2:])]
        levels.append(pool(x, Window(kernel, kernel, pad)))
    return levels[0] if height == 1 else torch.cat([level.flatten(1) for level in levels], 1)


def unpool(x: Tensor, places: Tensor, height: int, width: int) -> Tensor:
    planes = x.new_zeros(*x.shape[:2], height * width)
    return planes.scatter(2, places.flatten(2).long(), x.flatten(2)).unflatten(2, (height, width))


def zoomed(x: Tensor, zoom: int, shrink: int = 1) -> Tensor:
    sizes = [(size - 1) // shrink * zoom + 1 for size in x.shape[2:]]
    return F.interpolate(x, sizes, mode="bilinear", align_corners=True)
