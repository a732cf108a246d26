"""Helpers of exported programs: layers that move or pick values."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F


def crop_like(x: Tensor, model: Tensor, offsets: Sequence[int]) -> Tensor:
    """Cut x's last axes to the model's sizes."""
    for axis, offset in enumerate(offsets, -len(offsets)):
        x = x.narrow(axis, offset, model.shape[axis])
    return x


def im2col(
    x: Tensor,
    kernel: Sequence[int],
    stride: Sequence[int],
    pad: Sequence[int],
    dilation: Sequence[int],
) -> Tensor:
    first = x.dim() - len(kernel)
    x = F.pad(x, [edge for edge in reversed(pad) for _ in range(2)])
    for axis, (side, step, gap) in enumerate(zip(kernel, stride, dilation), first):
        x = x.unfold(axis, gap * (side - 1) + 1, step)[..., ::gap]
    taps = tuple(range(first + len(kernel), x.dim()))
    x = x.movedim(taps, tuple(range(first, first + len(kernel))))
    return x.flatten(first - 1, first - 1 + len(kernel))


def reorg(x: Tensor, stride: int, reverse: bool = False) -> Tensor:
    """YOLOv2's shuffle, in Darknet's order."""
    images, channels, height, width = x.shape
    few = channels // stride**2
    if reverse:
        x = x.reshape(images, stride, stride, few, height, width).permute(0, 3, 4, 1, 5, 2)
        return x.reshape(images, few, height * stride, width * stride)
    x = x.reshape(images, few, height, stride, width, stride).permute(0, 3, 5, 1, 2, 4)
    return x.reshape(images, channels * stride**2, height // stride, width // stride)


def top_k(x: Tensor, k: int, axis: int) -> tuple[Tensor, Tensor]:
    """Return the places and values of the k largest. Of equal values the later comes first."""
    values, places = x.detach().flip(axis).sort(dim=axis, descending=True, stable=True)
    return (x.shape[axis] - 1 - places.narrow(axis, 0, k)).to(x.dtype), values.narrow(axis, 0, k)


def top_k_of_samples(x: Tensor, k: int, with_values: bool = False) -> Tensor:
    found = torch.stack(top_k(x[..., None].flatten(1), k, 1)[: 1 + with_values], 1)
    return found.reshape(found.shape + (1,) * (x.dim() - 3))
