"""Unpooling: DeconvNet's undoing of pooling."""

from collections.abc import Iterator

import numpy as np

from minicaffe.layers.base import Blobs, Flags
from minicaffe.layers.forks.segmentation.resize import Resizing, planes
from minicaffe.layers.host import Arrays, HostLayer
from minicaffe.layers.registry import register
from minicaffe.ops.forks import resize
from minicaffe.plan.traits import Traits


@register("Unpooling")
class Unpooling(Resizing, HostLayer):
    """Spreads each value over a larger map, of `unpool_size` or `unpool_h` x `unpool_w`.

    `MAX` puts it at the place that a second bottom, the Pooling layer's second top, gives, or else
    at its window's corner. `TILE` adds it to all of its window, and `AVE` shares it out there.
    It is the old syntax's `UNPOOLING`.
    """

    option_blocks = ("unpooling_param",)
    traits = Traits(reads=1, on_host=True)

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        self.options = options = self.param.unpooling_param
        self.require(not (options.pad or options.pad_h or options.pad_w), "cannot have a pad")
        self.sizes = self._pair("unpool_size", "unpool")
        self.strides = self._pair("stride", "stride")
        if options.unpool != options.MAX:
            self.kernel = self._pair("kernel_size", "kernel")
        self.has_places = options.unpool == options.MAX and len(bottom) == 2
        if self.has_places:
            self.refine(reads=2, on_host=False)
            self.fault = self.index_fault("pooling index")

    def _pair(self, both: str, prefix: str) -> list[int]:
        names = [f"{prefix}_h", f"{prefix}_w"]
        is_split = any(map(self.options.HasField, names))
        values = [getattr(self.options, name if is_split else both) for name in names]
        self.require(
            all(values) and not (is_split and self.options.HasField(both)),
            f"needs either {both} or both {' and '.join(names)}, above 0",
        )
        return values

    def out_sizes(self, bottom: Blobs) -> list[int]:
        fits = not self.has_places or bottom[0].shape == bottom[1].shape
        self.require_shape(fits, "an index for each value", *bottom)
        return self.sizes

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        if self.has_places:
            y, x = planes(top[0].values), planes(bottom[0].values)
            resize.unpool(y, x, bottom[1].values, self.fault)
        else:
            super().forward(bottom, top)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if not self.has_places:
            super().backward(top, propagate_down, bottom)
        elif propagate_down[0]:
            dx, dy = planes(bottom[0].grads), planes(top[0].grads)
            resize.unpool_gradient(dx, dy, bottom[1].values, self.fault)

    def compute(self, *bottoms: np.ndarray) -> Arrays:
        wider = self.spread(bottoms[0], 1)
        return [self.spread(wider.swapaxes(2, 3), 0).swapaxes(2, 3)]

    def gradients(self, top_grads: Arrays, *bottoms: np.ndarray) -> Arrays:
        dy = top_grads[0]
        for axis, count in zip((1, 0), bottoms[0].shape[:1:-1]):
            dx = np.zeros((*dy.shape[:-1], count), np.float32)
            for sources, targets, weights in self._moves(axis, count):
                dx[..., sources] += weights * dy[..., targets]
            dy = dx.swapaxes(2, 3)
        return [dy]

    def spread(self, x: np.ndarray, axis: int) -> np.ndarray:
        """Unpool an array's last axis, by the settings for rows (axis 0) or for columns."""
        y = np.zeros((*x.shape[:-1], self.sizes[axis]), np.float32)
        for sources, targets, weights in self._moves(axis, x.shape[-1]):
            y[..., targets] += weights * x[..., sources]
        return y

    def _moves(self, axis: int, count: int) -> Iterator[tuple[np.ndarray, ...]]:
        """Yield sources, their targets and their weights, in runs that name no target twice."""
        options, size = self.options, self.sizes[axis]
        starts = np.arange(count) * self.strides[axis]
        if options.unpool == options.MAX:  # of those that are clamped to one place, the last wins
            sources = np.flatnonzero((starts < size - 1) | (starts == starts[-1:]))
            yield sources, np.minimum(starts[sources], size - 1), np.ones(1, np.float32)
            return
        lengths = np.minimum(self.kernel[axis], size - starts).astype(np.float32)
        for offset in range(min(self.kernel[axis], size)):
            sources = np.flatnonzero(lengths > offset)
            weights = 1 / lengths[sources] if options.unpool == options.AVE else np.ones(1, "f4")
            yield sources, starts[sources] + offset, weights
