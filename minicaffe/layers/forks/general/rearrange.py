"""Layers that only move values: they reorder or reverse axes, deal out channels, or crop."""

from minicaffe.blob import Blob
from minicaffe.device import View, current
from minicaffe.layers.base import BaseLayer, Blobs, Flags
from minicaffe.layers.registry import register
from minicaffe.ops.channelwise_cpu import Channelwise
from minicaffe.ops.map import assign
from minicaffe.plan.traits import Layout, Part, Role, Traits


class Rearrangement(BaseLayer):
    """A layer that copies from one view to another, and its gradient the other way."""

    traits = Traits(backward_reads=())

    def pair(self, of_top: View, of_bottom: View) -> tuple[View, View]:
        """View both in one shape, so that equal indices hold equal values."""
        raise NotImplementedError

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        assign(*self.pair(top[0].values, bottom[0].values))

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if propagate_down[0]:
            if top[0].count < bottom[0].count:
                assign(bottom[0].grads, 0)
            dy, dx = self.pair(top[0].grads, bottom[0].grads)
            assign(dx, dy)


@register("Permute")
class Permute(Rearrangement):
    """Output axis i is input axis `order[i]`. Axes that are not listed follow in rising order."""

    option_blocks = ("permute_param",)
    traits = Traits(Role.PICKS, backward_reads=())

    def listed_axes(self, bottom: Blob) -> list[int]:
        return list(self.param.permute_param.order)

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        listed, shape = self.listed_axes(bottom[0]), bottom[0].shape
        self.require(len(set(listed)) == len(listed), f"the order {listed} names an axis twice")
        last = max(listed, default=-1)
        self.require_shape(last < len(shape), f"an axis {last}", bottom[0])
        self.order = (*listed, *(axis for axis in range(len(shape)) if axis not in listed))
        self._inverse = tuple(self.order.index(axis) for axis in range(len(shape)))
        top[0].reshape([shape[axis] for axis in self.order])

    def parts(self, bottom: Blobs, top: Blobs) -> list[Part]:
        return [Part((), self.order)]

    def pair(self, of_top: View, of_bottom: View) -> tuple[View, View]:
        # A CPU pays for each row that it starts, so it walks the side whose rows are longer.
        if current().cpu_kernels and of_top.shape[-1:] < of_bottom.shape[-1:]:
            return of_top.transpose(self._inverse), of_bottom
        return of_top, of_bottom.transpose(self.order)


@register("Transpose")
class Transpose(Permute):
    """Output axis i is input axis `dim[i]`. Every axis must be listed."""

    option_blocks = ("transpose_param",)

    def listed_axes(self, bottom: Blob) -> list[int]:
        listed = list(self.param.transpose_param.dim)
        self.require(min(listed, default=0) >= 0, f"cannot take the negative dim in {listed}")
        wanted = f"{len(listed)} axes, one for each dim"
        self.require_shape(len(listed) == len(bottom.shape), wanted, bottom)
        return listed


@register("Reverse")
class Reverse(Rearrangement):
    """Reverses `axis`, as the second half of a bidirectional Lstm needs."""

    option_blocks = ("reverse_param",)
    traits = Traits(layout=Layout.ANY, backward_reads=())

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        self.axes = [self.param.reverse_param.axis]
        self.require(self.axes[0] >= 0, f"axis cannot be negative, but is {self.axes[0]}")

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        shape, last = bottom[0].shape, max(self.axes, default=-1)
        self.require_shape(last < len(shape), f"an axis {last}", bottom[0])
        steps = [-1 if axis in self.axes else 1 for axis in range(len(shape))]
        self._backwards = tuple(slice(None, None, step) for step in steps)
        top[0].reshape(shape)

    def pair(self, of_top: View, of_bottom: View) -> tuple[View, View]:
        return of_top, of_bottom[self._backwards]


@register("Flip")
class Flip(Reverse):
    """Mirrors images: axis 3 unless `flip_width` is false, and with `flip_height` axis 2."""

    option_blocks = ("flip_param",)

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.flip_param
        self.axes = [2] * options.flip_height + [3] * options.flip_width


@register("ShuffleChannel")
class ShuffleChannel(Rearrangement):
    """Deals out the channels of `group` equal groups in turn, one from each."""

    option_blocks = ("shuffle_channel_param",)
    traits = Traits(layout=Layout.EITHER, is_prologue=True, backward_reads=())

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        self.groups = self.param.shuffle_channel_param.group
        self.require(self.groups, "needs a group above 0")

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        self.sizes, self.shape = bottom[0].shape, bottom[0].around(bottom[0].axis(1))
        wanted = f"channels that divide into {self.groups} groups"
        self.require_shape(self.shape[1] % self.groups == 0, wanted, bottom[0])
        top[0].reshape(bottom[0].shape)

    def channelwise(self) -> Channelwise:
        return Channelwise.shuffle(self.sizes, self.groups)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        if top[0].values.is_plain and bottom[0].values.is_plain:
            super().forward(bottom, top)
        else:
            self.channelwise().run(top[0].values, bottom[0].values)

    def pair(self, of_top: View, of_bottom: View) -> tuple[View, View]:
        images, channels, inner = self.shape
        size = channels // self.groups
        grouped = of_bottom.reshape(images, self.groups, size, inner)
        return of_top.reshape(images, size, self.groups, inner), grouped.transpose((0, 2, 1, 3))


@register("CropCenter")
class CropCenter(Rearrangement):
    """Takes each axis's `crop_size` off both of its ends."""

    option_blocks = ("crop_center_param",)
    traits = Traits(Role.PICKS, backward_reads=())

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        margins, shape = list(self.param.crop_center_param.crop_size), bottom[0].shape
        wanted = f"{len(margins)} axes, one for each crop_size"
        self.require_shape(len(margins) == len(shape), wanted, bottom[0])
        fits = all(2 * margin < size or not margin for margin, size in zip(margins, shape))
        self.require_shape(fits, f"something left once {margins} is cut from each end", bottom[0])
        self.window = tuple(slice(margin, size - margin) for margin, size in zip(margins, shape))
        top[0].reshape(bottom[0].values[self.window].shape)

    def parts(self, bottom: Blobs, top: Blobs) -> list[Part]:
        return [Part(tuple(part.start or 0 for part in self.window))]

    def pair(self, of_top: View, of_bottom: View) -> tuple[View, View]:
        return of_top, of_bottom[self.window]
