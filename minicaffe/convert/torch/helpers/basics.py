"""Helpers of exported programs: broadcasting, and layers that PyTorch has in another form.

A program gets only the functions and classes that it names, so nothing else may stand here.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def along(values: Tensor, x: Tensor, axis: int = 1) -> Tensor:
    """Shape `values` to broadcast over x, with their first axis at `axis`."""
    return values.reshape(values.shape + (1,) * (x.dim() - axis - values.dim()))


def borrowing(module: nn.Module, shared: dict[str, Tensor]) -> Callable[..., Tensor]:
    """Return a function that runs a module with another's parameters."""
    return lambda *inputs: torch.func.functional_call(module, shared, inputs)


def with_slope(value: Tensor, x: Tensor, slope: Tensor | float = 1) -> Tensor:
    """Return `value`, as a function of x with this derivative."""
    return value.detach() + torch.as_tensor(slope).detach() * (x - x.detach())


def clip(x: Tensor, low: float, high: float) -> Tensor:
    """Clamp. A value at a bound keeps its gradient."""
    return torch.where((x >= low) & (x <= high), x, x.detach().clamp(low, high))


def insanity(x: Tensor, low: float, high: float, slope: float, draws: bool) -> Tensor:
    """Divide negative values by numbers drawn from `low` to `high`, or multiply them by `slope`."""
    return torch.where(
        x > 0, x, x / torch.empty_like(x).uniform_(low, high) if draws else x * slope
    )


def maximum(first: Tensor, second: Tensor, *others: Tensor) -> Tensor:
    """Of equal values, the one that Caffe picks gets the whole gradient."""
    y = torch.where(first > second, first, second)
    for x in others:
        y = torch.where(x > y, x, y)
    return y


class Bias(nn.Module):
    def __init__(self, *shape: int, axis: int = 1) -> None:
        super().__init__()
        self.axis = axis
        self.bias = nn.Parameter(torch.zeros(shape))

    def forward(self, x: Tensor) -> Tensor:
        return x + along(self.bias, x, self.axis)


class Constant(nn.Module):
    """A layer with no input."""

    def __init__(self, *shape: int, learned: bool = False) -> None:
        super().__init__()
        if learned:
            self.values = nn.Parameter(torch.zeros(shape))
        else:
            self.register_buffer("values", torch.zeros(shape))

    def forward(self) -> Tensor:
        return self.values.clone()


class Dropout(nn.Module):
    """`drops` overrides the mode. Without `scale_train`, it scales when it does not drop."""

    def __init__(self, ratio: float, drops: bool | None = None, scale_train: bool = True) -> None:
        super().__init__()
        self.ratio, self.drops, self.scale = ratio, drops, 1 if scale_train else 1 - ratio

    def forward(self, x: Tensor) -> Tensor:
        drops = self.training if self.drops is None else self.drops
        return self.scale * F.dropout(x, self.ratio, drops)


class Embed(nn.Module):
    def __init__(self, rows: int, outputs: int, bias: bool = True) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(rows, outputs))
        self.bias = nn.Parameter(torch.zeros(outputs)) if bias else None

    def forward(self, indices: Tensor) -> Tensor:
        y = F.embedding(indices.long(), self.weight)
        return y if self.bias is None else y + self.bias


class Scale(nn.Module):
    def __init__(self, *shape: int, axis: int = 1, bias: bool = True) -> None:
        super().__init__()
        self.axis = axis
        self.weight = nn.Parameter(torch.ones(shape))
        self.bias = nn.Parameter(torch.zeros(shape)) if bias else None

    def forward(self, x: Tensor) -> Tensor:
        y = x * along(self.weight, x, self.axis)
        return y if self.bias is None else y + along(self.bias, x, self.axis)


class TransposedLinear(nn.Module):
    """nn.Linear with its weights as inputs x outputs."""

    def __init__(self, inputs: int, outputs: int, bias: bool = True) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(inputs, outputs) / inputs**0.5)
        self.bias = nn.Parameter(torch.zeros(outputs)) if bias else None

    def forward(self, x: Tensor) -> Tensor:
        return F.linear(x, self.weight.T, self.bias)


class UnitLinear(nn.Linear):
    """Each call first overwrites each row of the weights with its unit vector."""

    def __init__(self, inputs: int, outputs: int, eps: float, bias: bool = True) -> None:
        super().__init__(inputs, outputs, bias)
        self.eps = eps

    def forward(self, x: Tensor) -> Tensor:
        rows = self.weight.data
        rows *= torch.rsqrt(rows.square().sum(1, keepdim=True) + self.eps)
        return super().forward(x)
