"""The sliding window that `convolution_param` describes, for any number of axes."""

from collections.abc import Sequence
from typing import NamedTuple

from minicaffe.errors import DefinitionError
from minicaffe.proto.caffe_pb2 import ConvolutionParameter

LARGEST_WINDOW = 2**15  # for a size, stride, pad or dilation, whose products must fit 32 bits
Sizes = tuple[int, ...]


class Window(NamedTuple):
    kernel: Sizes
    stride: Sizes
    pad: Sizes
    dilation: Sizes

    @classmethod
    def read(cls, options: ConvolutionParameter, axes: int) -> "Window":
        return cls(
            _sizes(options, "kernel_size", "kernel", axes, None),
            _sizes(options, "stride", "stride", axes, 1),
            _sizes(options, "pad", "pad", axes, 0),
            _sizes(options, "dilation", None, axes, 1),
        )

    def shrink(self, sizes: Sequence[int]) -> Sizes:
        """Return the sizes of a convolution's output. Below 1, the window does not fit."""
        return tuple(
            (size + 2 * pad - dilation * (kernel - 1) - 1) // stride + 1
            for size, kernel, stride, pad, dilation in zip(sizes, *self)
        )

    def grow(self, sizes: Sequence[int]) -> Sizes:
        """Return the sizes of a deconvolution's output."""
        return tuple(
            stride * (size - 1) + dilation * (kernel - 1) + 1 - 2 * pad
            for size, kernel, stride, pad, dilation in zip(sizes, *self)
        )


def _sizes(
    options: ConvolutionParameter, name: str, prefix: str | None, axes: int, default: int | None
) -> Sizes:
    given = list(getattr(options, name))
    pair = [f"{prefix}_h", f"{prefix}_w"] if prefix else []
    if any(options.HasField(field) for field in pair):
        if given or axes != 2:
            raise DefinitionError(f"{' and '.join(pair)} are for two axes, and replace {name}")
        given = [getattr(options, field) for field in pair]
    if not given and default is None:
        raise DefinitionError("needs kernel_size, or kernel_h and kernel_w")
    if len(given) not in (0, 1, axes):
        raise DefinitionError(f"has {len(given)} values of {name}, but needs 1 or {axes}")
    sizes = tuple(given if len(given) == axes else (given or [default]) * axes)
    lowest = 0 if default == 0 else 1
    if not all(lowest <= size <= LARGEST_WINDOW for size in sizes):
        raise DefinitionError(f"{name} must be from {lowest} to {LARGEST_WINDOW}, but is {sizes}")
    return sizes
