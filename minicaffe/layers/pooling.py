"""Pooling."""

from typing import Any

from minicaffe import ranks, seeding
from minicaffe.blob import Blob
from minicaffe.layers.base import BaseLayer, Blobs, Flags
from minicaffe.layers.registry import register
from minicaffe.layers.window import LARGEST_WINDOW
from minicaffe.ops import pooling, stochastic_pooling
from minicaffe.ops.channelwise_cpu import Channelwise, Kind
from minicaffe.ops.geometry import Geometry
from minicaffe.ops.map import Map
from minicaffe.plan.traits import Layout, Traits
from minicaffe.proto.caffe_pb2 import PoolingParameter

_AS_NUMBERS = Map("y = to_vec(as_ivec(x))")


@register("Pooling")
class Pooling(BaseLayer):
    """The MAX or AVE of each window. With MAX, a second top gets each maximum's place.

    The output's size is rounded up unless `round_mode` is FLOOR (in forks, `ceil_mode: false`).
    STOCHASTIC is for values that are not negative. In TRAIN it draws one from each window, with a
    chance in proportion to its size; in TEST it gives the mean of such draws.
    """

    tops = (1, 2)
    option_blocks = ("pooling_param",)
    traits = Traits(backward_reads=())

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.pooling_param
        self.method = options.pool
        self.require(
            len(top) == 1 or self.method == PoolingParameter.MAX, "only MAX has a second top"
        )
        self.kernel = self._pair("kernel_size", "kernel")
        self.stride, self.pad = self._pair("stride", "stride"), self._pair("pad", "pad")
        self.rounds_up = options.ceil_mode and options.round_mode == PoolingParameter.CEIL
        self.require(all(self.stride), "needs a stride above 0")
        if options.global_pooling:
            self.require(not any(self.kernel), "global_pooling takes no kernel size")
            self.require(
                (*self.stride, *self.pad) == (1, 1, 0, 0), "global_pooling takes no stride or pad"
            )
        else:
            self.require(all(self.kernel), "needs kernel_size, or kernel_h and kernel_w, above 0")
            self.require(
                all(pad < size for pad, size in zip(self.pad, self.kernel)),
                f"the pad {self.pad} must be smaller than the kernel {self.kernel}",
            )
        self.winners = Blob()
        is_stochastic = self.method == PoolingParameter.STOCHASTIC
        self.draws = is_stochastic and self.training
        self.seed, self.passes = seeding.new_seed() if self.draws else 0, 0
        self.refine(random=self.draws)
        if not is_stochastic and len(top) == 1:
            self.refine(layout=Layout.EITHER, is_prologue=True)
        if is_stochastic and not self.draws:
            self.refine(backward_reads=("bottom", "top"))

    def _pair(self, both: str, prefix: str) -> tuple[int, int]:
        options, names = self.param.pooling_param, (f"{prefix}_h", f"{prefix}_w")
        given = [options.HasField(name) for name in names]
        self.require(
            not any(given) or (all(given) and not options.HasField(both)),
            f"takes either {both}, or both {names[0]} and {names[1]}",
        )
        height, width = (getattr(options, name if all(given) else both) for name in names)
        self.require(max(height, width) <= LARGEST_WINDOW, f"{both} is above {LARGEST_WINDOW}")
        return height, width

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        blob = bottom[0]
        self.require_shape(len(blob.shape) == 4, "four axes: N x C x H x W", blob)
        images, channels, height, width = blob.shape
        kernel = (height, width) if self.param.pooling_param.global_pooling else self.kernel
        out = [
            self._out_size(*axis) for axis in zip((height, width), kernel, self.stride, self.pad)
        ]
        fits = min(*out, height, width) > 0
        self.require_shape(fits, f"room for a {kernel[0]} x {kernel[1]} window", blob)
        self.geometry = Geometry(
            images, channels, 1, height, width, 1, out[0], out[1], *kernel, *self.stride, *self.pad
        )
        for blob in (*top, self.winners):
            blob.reshape(images, channels, *out)

    def _out_size(self, size: int, kernel: int, stride: int, pad: int) -> int:
        room = size + 2 * pad - kernel
        count = (-(-room // stride) if self.rounds_up else room // stride) + 1
        starts_outside = any(self.pad) and (count - 1) * stride >= size + pad
        return count - starts_outside

    def channelwise(self) -> Channelwise:
        is_maximum = self.method == PoolingParameter.MAX
        return Channelwise(Kind.MAXIMUM if is_maximum else Kind.AVERAGE, self.geometry)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        y, x, winners = top[0].values, bottom[0].values, self.winners.values
        if not (y.is_plain and x.is_plain):
            self.channelwise().run(y, x)
        elif self.method == PoolingParameter.MAX:
            needed = self.runs_backward or len(top) == 2
            pooling.max_pool(y, winners if needed else None, x, self.geometry)
            for blob in top[1:]:
                _AS_NUMBERS(y=blob.values, x=winners)
        elif self.method == PoolingParameter.AVE:
            pooling.average_pool(y, x, self.geometry)
        elif self.draws:
            self.passes += 1
            seed = self.seed ^ ranks.solver_rank()
            stochastic_pooling.draw(y, winners, x, self.geometry, seed, self.passes)
        else:
            stochastic_pooling.expectation(y, x, self.geometry)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if not propagate_down[0]:
            return
        dx, dy = bottom[0].grads, top[0].grads
        if self.method == PoolingParameter.MAX or self.draws:
            pooling.max_pool_gradient(dx, dy, self.winners.values, self.geometry)
        elif self.method == PoolingParameter.AVE:
            pooling.average_pool_gradient(dx, dy, self.geometry)
        else:
            x, y = bottom[0].values, top[0].values
            stochastic_pooling.expectation_gradient(dx, dy, x, y, self.geometry)

    def flops(self, bottom: Blobs, top: Blobs) -> int:
        return top[0].count * self.geometry.taps

    def state(self) -> Any:
        return [self.seed, self.passes] if self.draws else None

    def restore(self, state: Any) -> None:
        self.seed, self.passes = state or (self.seed, self.passes)
