"""Helpers of exported programs: layers that normalise."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from minicaffe.convert.torch.helpers.basics import along, with_slope


def standardised(x: Tensor, eps: float) -> tuple[Tensor, Tensor, Tensor]:
    """Return x with mean 0 and variance 1 in each channel, and the mean and variance it had."""
    variance, mean = torch.var_mean(x, (0, *range(2, x.dim())), correction=0)
    y = (x - along(mean, x)) * along(torch.rsqrt(variance + eps), x)
    return y, mean.detach(), variance.detach()


class BatchNorm(nn.Module):
    """Caffe's: `mean` and `variance` are fading sums, which `divisor` turns into averages.

    `use_global_stats` overrides the mode.
    """

    def __init__(
        self,
        channels: int,
        eps: float,
        fraction: float,
        use_global_stats: bool | None = None,
        affine: bool = False,
    ) -> None:
        super().__init__()
        self.eps, self.fraction, self.use_global_stats = eps, fraction, use_global_stats
        self.register_buffer("mean", torch.zeros(channels))
        self.register_buffer("variance", torch.zeros(channels))
        self.register_buffer("divisor", torch.zeros(1))
        self.weight = nn.Parameter(torch.ones(channels)) if affine else None
        self.bias = nn.Parameter(torch.zeros(channels)) if affine else None

    def forward(self, x: Tensor) -> Tensor:
        if self.training if self.use_global_stats is None else not self.use_global_stats:
            y, mean, variance = standardised(x, self.eps)
            self.remember(mean, variance, x.numel() // mean.numel())
        else:
            mean, variance = self.stored()
            y = (x - along(mean, x)) * along(torch.rsqrt(variance + self.eps), x)
        return y if self.weight is None else y * along(self.weight, x) + along(self.bias, x)

    def stored(self) -> tuple[Tensor, Tensor]:
        share = torch.where(self.divisor == 0, 0, 1 / self.divisor)
        return self.mean * share, self.variance * share

    def remember(self, mean: Tensor, variance: Tensor, count: int) -> None:
        self.mean.mul_(self.fraction).add_(mean)
        self.variance.mul_(self.fraction).add_(variance * count / max(count - 1, 1))
        self.divisor.mul_(self.fraction).add_(1)


class AveragingBatchNorm(BatchNorm):
    """NVIDIA's, which stores averages. Its first two passes set them outright."""

    passes = 0

    def stored(self) -> tuple[Tensor, Tensor]:
        return self.mean.clone(), self.variance.clone()

    def remember(self, mean: Tensor, variance: Tensor, count: int) -> None:
        self.passes += 1
        share = 1 if self.passes <= 2 else 1 - self.fraction
        self.mean.lerp_(mean, share)
        self.variance.lerp_(variance, share)


class BN(nn.Module):
    """PSPNet's. `spread` is the variance or, with `inverse_std`, 1 / sqrt(variance + eps).

    `frozen` overrides the mode.
    """

    def __init__(
        self,
        channels: int,
        eps: float,
        momentum: float,
        frozen: bool | None = None,
        inverse_std: bool = False,
    ) -> None:
        super().__init__()
        self.eps, self.momentum, self.frozen, self.inverse_std = eps, momentum, frozen, inverse_std
        self.weight = nn.Parameter(torch.ones(channels))
        self.bias = nn.Parameter(torch.zeros(channels))
        self.register_buffer("mean", torch.zeros(channels))
        self.register_buffer("spread", torch.ones(channels))

    def forward(self, x: Tensor) -> Tensor:
        if self.training if self.frozen is None else not self.frozen:
            y, mean, variance = standardised(x, self.eps)
            spread = torch.rsqrt(variance + self.eps) if self.inverse_std else variance
            self.mean.lerp_(mean, 1 - self.momentum)
            self.spread.lerp_(spread, 1 - self.momentum)
        else:
            factor = self.spread if self.inverse_std else torch.rsqrt(self.spread + self.eps)
            y = (x - along(self.mean, x)) * along(factor, x)
        return y * along(self.weight, x) + along(self.bias, x)


def l2_normalised(x: Tensor, eps: float, across_spatial: bool = False) -> Tensor:
    axes = tuple(range(1, x.dim() if across_spatial else 2))
    return x * torch.rsqrt(x.square().sum(axes, keepdim=True) + eps)


def unit_norm(
    x: Tensor, eps: float, l1: bool = False, fix_gradient: bool = False, bp_norm: bool = False
) -> tuple[Tensor, Tensor]:
    """Return x over its norm along the channels, and the norm."""
    norm = (x.abs() if l1 else x.square()).sum(1, keepdim=True) + eps
    norm = norm if l1 else norm.sqrt()
    y = x / norm
    return with_slope(y, y, norm) if fix_gradient else y, norm if bp_norm else norm.detach()


def lrn_within_channel(x: Tensor, size: int, alpha: float, beta: float) -> Tensor:
    return x * (1 + alpha * F.avg_pool2d(x.square(), size, 1, size // 2)) ** -beta


def mvn(x: Tensor, axis: int, eps: float | None = None) -> Tensor:
    """Centre the values from `axis` on and, given `eps`, divide by that plus their deviation."""
    rows = x.reshape(*x.shape[:axis], math.prod(x.shape[axis:]))
    rows = rows - rows.mean(-1, keepdim=True)
    if eps is not None:
        rows = rows / (rows.norm(dim=-1, keepdim=True) / rows.shape[-1] ** 0.5 + eps)
    return rows.reshape(x.shape)
