"""Helpers of exported programs: deformable convolution."""

import torch
import torchvision
from torch import Tensor, nn


class DeformableConv2d(nn.Conv2d):
    """A tap outside the image reads 0, and one past the last cell's centre reads that cell.

    torchvision's would fade out instead, so it is given masked and shortened offsets.
    """

    def forward(self, x: Tensor, offsets: Tensor) -> Tensor:
        moves = offsets.unflatten(1, (-1, *self.kernel_size, 2))
        axes = list(
            zip(self.kernel_size, self.dilation, moves.shape[5:], self.stride, self.padding)
        )
        taps = [torch.arange(side) * gap for side, gap, *_ in axes]
        starts = [torch.arange(count) * step - edge for *_, count, step, edge in axes]
        down, across, top, left = torch.meshgrid(*taps, *starts, indexing="ij")
        places = torch.stack([top + down, left + across], 2).to(x)
        moved, sizes = places + moves, x.new_tensor(x.shape[2:])[:, None, None]
        mask = ((moved >= 0) & (moved < sizes)).all(4).flatten(1, 3).to(x.dtype)
        moves = torch.where(moved < sizes - 1, moves, sizes - 1 - places).flatten(1, 4)
        window = self.stride, self.padding, self.dilation
        return torchvision.ops.deform_conv2d(x, moves, self.weight, self.bias, *window, mask)
