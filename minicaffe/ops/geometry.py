"""The sizes of a two-dimensional convolution or pooling."""

from typing import NamedTuple


class Geometry(NamedTuple):
    """A window sliding over planes. Kernels get it as the struct in kernels_cl/geometry.cl."""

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
