"""Layers that trade channels for rows and columns: Reorg and Tiling."""

from minicaffe.device import View
from minicaffe.layers.base import Blobs
from minicaffe.layers.forks.general.rearrange import Rearrangement
from minicaffe.layers.registry import register


class Blocks(Rearrangement):
    """Each of `side` x `side` channels matches one place in a square block of pixels."""

    side: int
    spreads: bool  # from channels to pixels, and not the other way
    # The pixels are images x channels x rows x side x columns x side. As channels, they have
    # those axes in this order.
    order: tuple[int, ...]

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        blob, side = bottom[0], self.side
        self.require_four_axes(blob)
        images, channels, height, width = blob.shape
        self.require_shape(channels % side**2 == 0, f"channels that {side} x {side} divides", blob)
        self._pixels = (images, channels // side**2, height, side, width, side)
        if self.spreads:
            top[0].reshape(images, channels // side**2, height * side, width * side)
        else:
            fits = height % side == width % side == 0
            self.require_shape(fits, f"a height and a width that the stride {side} divides", blob)
            top[0].reshape(images, channels * side**2, height // side, width // side)

    def pair(self, of_top: View, of_bottom: View) -> tuple[View, View]:
        pixels = (of_top if self.spreads else of_bottom).reshape(*self._pixels)
        pixels = pixels.transpose(self.order)
        if self.spreads:
            return pixels, of_bottom.reshape(*pixels.shape)
        return of_top.reshape(*pixels.shape), pixels


@register("Reorg")
class Reorg(Blocks):
    """YOLOv2's shuffle of C x H x W into C s² x H / s x W / s, where s is the `stride`.

    The values come in Darknet's order, which is not that of space-to-depth. With `reverse` it
    undoes that change of shape, as ONNX's DepthToSpace does in DCR mode.
    """

    option_blocks = ("reorg_param",)
    order = (0, 3, 5, 1, 2, 4)

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        self.side, self.spreads = self.param.reorg_param.stride, self.param.reorg_param.reverse
        self.require(self.side, "needs a stride above 0")


@register("Tiling")
class Tiling(Blocks):
    """Lays each run of `tile_dim`² channels out as square tiles of one channel: a pixel shuffle."""

    option_blocks = ("tiling_param",)
    spreads, order = True, (0, 1, 3, 5, 2, 4)

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        self.side = self.param.tiling_param.tile_dim
        self.require(self.side > 0, "needs a tile_dim above 0")
