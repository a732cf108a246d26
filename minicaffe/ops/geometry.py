"""The sizes of a convolution or pooling."""

from collections.abc import Sequence
from typing import NamedTuple

from minicaffe.device.view import Shape


class Window(NamedTuple):
    """A window that slides along any number of axes. Each field has a value for every axis."""

    kernel: Shape
    stride: Shape
    pad: Shape
    dilation: Shape

    def shrink(self, sizes: Sequence[int]) -> Shape:
        """Return the sizes of a convolution's output. Below 1, the window does not fit."""
        return tuple(
            (size + 2 * pad - dilation * (kernel - 1) - 1) // stride + 1
            for size, kernel, stride, pad, dilation in zip(sizes, *self)
        )

    def grow(self, sizes: Sequence[int]) -> Shape:
        """Return the sizes of a deconvolution's output."""
        return tuple(
            stride * (size - 1) + dilation * (kernel - 1) + 1 - 2 * pad
            for size, kernel, stride, pad, dilation in zip(sizes, *self)
        )


class Geometry(NamedTuple):
    """A window sliding over planes. Kernels get it as the struct in geometry.cl."""

    images: int
    groups: int
    channels: int  # of the input, per group
    height: int
    width: int
    outputs: int  # channels of the output, per group
    out_height: int
    out_width: int
    kernel_h: int
    kernel_w: int
    stride_h: int = 1
    stride_w: int = 1
    pad_h: int = 0
    pad_w: int = 0
    dilation_h: int = 1
    dilation_w: int = 1

    @classmethod
    def of(
        cls,
        *,
        images: int,
        groups: int,
        channels: int = 1,
        outputs: int = 1,
        size: Sequence[int],
        out_size: Sequence[int],
        kernel: Sequence[int] = (1, 1),
        stride: Sequence[int] = (1, 1),
        pad: Sequence[int] = (0, 0),
        dilation: Sequence[int] = (1, 1),
    ) -> "Geometry":
        """Make one from pairs of a height and a width. By default each channel is a group."""
        window = (*kernel, *stride, *pad, *dilation)
        return cls._make((images, groups, channels, *size, outputs, *out_size, *window))

    @property
    def taps(self) -> int:
        return self.kernel_h * self.kernel_w

    @property
    def pixels(self) -> int:
        return self.height * self.width

    @property
    def out_pixels(self) -> int:
        return self.out_height * self.out_width

    @property
    def is_strided(self) -> bool:
        return self.stride_h > 1 or self.stride_w > 1

    @property
    def is_pointwise(self) -> bool:
        return self.taps == 1 and not (self.is_strided or self.pad_h or self.pad_w)

    @property
    def is_depthwise(self) -> bool:
        return self.channels == self.outputs == 1

    def reversed(self) -> "Geometry":
        """Return the convolution of dy with flipped filters that gives dx, for a stride of 1."""
        return self._replace(
            channels=self.outputs,
            height=self.out_height,
            width=self.out_width,
            outputs=self.channels,
            out_height=self.height,
            out_width=self.width,
            pad_h=self.dilation_h * (self.kernel_h - 1) - self.pad_h,
            pad_w=self.dilation_w * (self.kernel_w - 1) - self.pad_w,
        )
