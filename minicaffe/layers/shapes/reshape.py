"""Layers that give a blob another shape and move nothing: Reshape and Flatten."""

import math

from minicaffe.errors import shape_text
from minicaffe.layers.base import BaseLayer, Blobs, Flags
from minicaffe.layers.registry import register
from minicaffe.plan.traits import Role, Traits


class Alias(BaseLayer):
    """A layer whose top is its bottom's memory under the shape that `new_shape` gives."""

    traits = Traits(Role.PICKS, backward_reads=())

    def new_shape(self, bottom: Blobs) -> tuple[int, ...]:
        raise NotImplementedError

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        self.refuse_in_place()

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        top[0].reshape(self.new_shape(bottom))
        top[0].share_data(bottom[0])
        top[0].share_diff(bottom[0])

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        pass

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        pass

    def flops(self, bottom: Blobs, top: Blobs) -> int:
        return 0


@register("Flatten")
class Flatten(Alias):
    """Joins the axes from `axis` to `end_axis` into one."""

    option_blocks = ("flatten_param",)

    def new_shape(self, bottom: Blobs) -> tuple[int, ...]:
        options, shape = self.param.flatten_param, bottom[0].shape
        start, stop = bottom[0].axis(options.axis), bottom[0].axis(options.end_axis) + 1
        self.require(start <= stop, f"end_axis {options.end_axis} is before axis {options.axis}")
        self.axes = range(start, stop)
        return (*shape[:start], math.prod(shape[start:stop]), *shape[stop:])


@register("Reshape")
class Reshape(Alias):
    """Replaces `num_axes` axes from `axis` on by `shape`, where 0 copies a size, -1 infers it."""

    option_blocks = ("reshape_param",)

    def new_shape(self, bottom: Blobs) -> tuple[int, ...]:
        options, old = self.param.reshape_param, bottom[0].shape
        start = options.axis if options.axis >= 0 else len(old) + options.axis + 1
        stop = len(old) if options.num_axes == -1 else start + options.num_axes
        self.require_shape(
            0 <= start <= stop <= len(old),
            f"room for num_axes {options.num_axes} at axis {options.axis}",
            bottom[0],
        )
        sizes = list(options.shape.dim)
        self.require(sizes.count(-1) <= 1, "only one dim may be -1")
        # For each axis of the top, a size or -1, and the bottom's axis to take it from instead.
        self.dims: list[tuple[int, int | None]] = [
            *((0, axis) for axis in range(start)),
            *((size, None if size else axis) for axis, size in enumerate(sizes, start)),
            *((0, axis) for axis in range(stop, len(old))),
        ]
        for _, axis in self.dims:
            self.require_shape(axis is None or axis < len(old), f"an axis {axis}", bottom[0])
        shape = [size if axis is None else old[axis] for size, axis in self.dims]
        wanted = f"a count that fits {shape_text(shape)}"
        if -1 in shape:
            shape[shape.index(-1)] = bottom[0].count // max(-math.prod(shape), 1)
        self.require_shape(math.prod(shape) == bottom[0].count, wanted, bottom[0])
        return tuple(shape)
