"""Helpers of exported programs: pooling that PyTorch's modules cannot do, and resizing."""

import math
from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.nn import functional as F


def pooling_windows(
    x: Tensor,
    kernel: Sequence[int],
    stride: Sequence[int],
    pad: Sequence[int],
    ceil: bool,
    fill: float = 0,
) -> Tensor:
    """Return the values under each of Caffe's windows along a new last axis, `fill` outside x."""
    for axis, (side, step, edge) in enumerate(zip(kernel, stride, pad), 2):
        size = x.shape[axis]
        last = (size + 2 * edge - side + (step - 1) * ceil) // step
        if any(pad) and last * step >= size + edge:
            last -= 1
        edges = [0, 0] * (x.dim() - axis - 1) + [edge, last * step + side - size - edge]
        x = F.pad(x, edges, value=fill).unfold(axis, side, step)
    return x.flatten(-len(kernel))


def max_pool(
    x: Tensor, kernel: Sequence[int], stride: Sequence[int], pad: Sequence[int], ceil: bool
) -> tuple[Tensor, Tensor]:
    """Return each window's first maximum, and its place within the plane."""
    y, taps = pooling_windows(x, kernel, stride, pad, ceil, torch.finfo(x.dtype).min).max(-1)
    places = torch.arange(math.prod(x.shape[2:]), device=x.device).reshape(1, 1, *x.shape[2:])
    places = pooling_windows(places, kernel, stride, pad, ceil, -1)
    return y, places.take_along_dim(taps[..., None], -1)[..., 0].to(x.dtype)


def average_pool(
    x: Tensor, kernel: Sequence[int], stride: Sequence[int], pad: Sequence[int], ceil: bool
) -> Tensor:
    """A window's size counts the pad, but not what hangs over beyond that."""
    y = pooling_windows(x, kernel, stride, pad, ceil).sum(-1)
    for axis, (side, step, edge) in enumerate(zip(kernel, stride, pad), 2):
        room = x.shape[axis] + 2 * edge - step * torch.arange(y.shape[axis], device=x.device)
        y = y / room.clamp(1, side).reshape(-1, *[1] * (x.dim() - axis - 1))
    return y


def stochastic_pool(
    x: Tensor,
    kernel: Sequence[int],
    stride: Sequence[int],
    pad: Sequence[int],
    ceil: bool,
    draws: bool,
) -> Tensor:
    """Draw from each window with a chance in proportion to size, or give the mean of such draws."""
    values = pooling_windows(x, kernel, stride, pad, ceil)
    if draws:
        lots = values.detach() / torch.empty_like(values).exponential_()
        return values.gather(-1, lots.argmax(-1, keepdim=True))[..., 0]
    total = values.sum(-1)
    return values.square().sum(-1) / torch.where(total > 0, total, math.inf)


def pyramid(x: Tensor, height: int, pool: Callable[..., Tensor]) -> Tensor:
    """Pool into 1 x 1, 2 x 2, 4 x 4 ... bins, and join the results."""
    levels = []
    for bins in (2**level for level in range(height)):
        kernel = [math.ceil(size / bins) for size in x.shape[2:]]
        pad = [(side * bins - size + 1) // 2 for side, size in zip(kernel, x.shape[2:])]
        levels.append(pool(x, kernel, kernel, pad, True))
    return levels[0] if height == 1 else torch.cat([level.flatten(1) for level in levels], 1)


def unpool(x: Tensor, places: Tensor, height: int, width: int) -> Tensor:
    planes = x.new_zeros(*x.shape[:2], height * width)
    return planes.scatter(2, places.flatten(2).long(), x.flatten(2)).unflatten(2, (height, width))


def zoomed(x: Tensor, zoom: int, shrink: int = 1) -> Tensor:
    sizes = [(size - 1) // shrink * zoom + 1 for size in x.shape[2:]]
    return F.interpolate(x, sizes, mode="bilinear", align_corners=True)
