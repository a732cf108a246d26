"""Pooling."""

import math
from typing import Any

from minicaffe.blob import Blob
from minicaffe.errors import shape_text
from minicaffe.formats.windows import listed, window_options
from minicaffe.layers.base import Blobs, Flags
from minicaffe.layers.registry import register
from minicaffe.layers.seeded import Seeded
from minicaffe.layers.window import Sizes, read_sizes
from minicaffe.ops import stochastic_pooling, volume_pooling
from minicaffe.ops.channelwise_cpu import Channelwise, Kind
from minicaffe.ops.volume_pooling import Axis
from minicaffe.plan.traits import Layout, Traits
from minicaffe.proto.caffe_pb2 import PoolingParameter


@register("Pooling")
class Pooling(Seeded):
    """The MAX or AVE of each window. With MAX, a second top gets each maximum's place.

    The window slides over all axes after `axis`, so over volumes too. `kernel_size`, `stride` and
    `pad` take one value, or one for each of those axes.
    The output's size is rounded up unless `round_mode` is FLOOR (in forks, `ceil_mode: false`).
    STOCHASTIC is for planes of values that are not negative. In TRAIN it draws one from each
    window, with a chance in proportion to its size; in TEST it gives the mean of such draws.
    """

    tops = (1, 2)
    option_blocks: tuple[str, ...] = ("pooling_param",)
    traits = Traits(smooth_tops=1, backward_reads=())
    keeps_size = False  # as in Darknet: one more window on each axis, which hangs over the edge

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = window_options(self.param)
        self.method, self.is_global = options.pool, options.global_pooling
        self.require(
            len(top) == 1 or self.method == PoolingParameter.MAX, "only MAX has a second top"
        )
        rank = len(bottom[0].shape)
        self.axis = options.axis + rank * (options.axis < 0)
        self.require_shape(
            0 <= self.axis < rank - 1,
            f"axes to pool after axis {options.axis}, as in N x C x H x W",
            bottom[0],
        )
        self._read_window(options, rank - self.axis - 1)
        rounding = self.param.pooling_param
        self.rounds_up = rounding.ceil_mode and rounding.round_mode == PoolingParameter.CEIL
        self.winners = [Blob() for _ in self.kernel]  # of each stage
        is_stochastic = self.method == PoolingParameter.STOCHASTIC
        self.require(not is_stochastic or len(self.kernel) <= 2, "STOCHASTIC is only for planes")
        self.draws = is_stochastic and self.training
        if self.draws:
            self.take_seed()
        self.refine(random=self.draws)
        if not is_stochastic and len(top) == 1 and (self.axis, rank) == (1, 4):
            self.refine(layout=Layout.EITHER, is_prologue=True)
        if is_stochastic and not self.draws:
            self.refine(backward_reads=("bottom", "top"))

    def _read_window(self, options: Any, axes: int) -> None:
        for prefix in ("kernel", "stride", "pad"):
            self.require(
                options.HasField(f"{prefix}_h") == options.HasField(f"{prefix}_w"),
                f"takes both {prefix}_h and {prefix}_w, or neither",
            )
        self.stride = read_sizes(options, "stride", axes, 1)
        self.pad = read_sizes(options, "pad", axes, 0)
        if self.is_global:
            self.kernel: Sizes = (0,) * axes
            has_kernel = any(listed(options, "kernel_size"))
            self.require(not has_kernel, "global_pooling takes no kernel size")
            self.require(
                max(self.stride) == 1 and not any(self.pad), "global_pooling takes no stride or pad"
            )
        else:
            self.kernel = read_sizes(options, "kernel_size", axes, None)
            self.require(
                all(pad < size for pad, size in zip(self.pad, self.kernel)),
                f"the pad {self.pad} must be smaller than the kernel {self.kernel}",
            )

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        shape, first = bottom[0].shape, self.axis + 1
        rank, sizes = first + len(self.kernel), shape[first:]
        self.require_shape(len(shape) == rank, f"{rank} axes", bottom[0])
        kernel = sizes if self.is_global else self.kernel
        # Whether a last window that starts past the end is dropped. In Caffe's own layer, a pad on
        # either axis counts for both.
        is_caffes = self.type == "Pooling" and len(self.pad) == 2
        self.trims = [any(self.pad) if is_caffes else edge > 0 for edge in self.pad]
        out = list(map(self._out_size, sizes, kernel, self.stride, self.pad, self.trims))
        if min(*out, *sizes) <= 0:
            self.require_shape(False, f"room for a {shape_text(kernel)} window", bottom[0])
        for blob in top:
            blob.reshape(*shape[:first], *out)

        axes = list(map(Axis, sizes, out, kernel, self.stride, self.pad))
        if self.is_global and len(axes) > 2:  # one plane will do
            rows = math.prod(sizes[:-1])
            axes = [Axis(rows, 1, rows), axes[-1]]
        images = math.prod(shape[: self.axis])
        self.stages = volume_pooling.stages_for(images, shape[self.axis], axes)
        self.geometry = self.stages[0]  # which for planes is all
        for blob, stage in zip(self.winners, self.stages):
            blob.reshape(volume_pooling.out_shape(stage))

    def _out_size(self, size: int, kernel: int, stride: int, pad: int, trims: bool) -> int:
        room = size + 2 * pad - kernel
        count = (-(-room // stride) if self.rounds_up else room // stride) + 1 + self.keeps_size
        return count - (trims and (count - 1) * stride >= size + pad)

    def channelwise(self) -> Channelwise:
        is_maximum = self.method == PoolingParameter.MAX
        return Channelwise(Kind.MAXIMUM if is_maximum else Kind.AVERAGE, self.geometry)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        y, x, winners = top[0].values, bottom[0].values, [blob.values for blob in self.winners]
        if not (y.is_plain and x.is_plain):
            self.channelwise().run(y, x)
        elif self.method == PoolingParameter.MAX:
            needed = self.runs_backward or len(top) == 2
            volume_pooling.max_pool(y, winners if needed else [None] * len(winners), x, self.stages)
            for blob in top[1:]:
                volume = bottom[0].around(self.axis)[2]
                volume_pooling.find_places(blob.values, winners, self.stages, volume)
        elif self.method == PoolingParameter.AVE:
            volume_pooling.average_pool(y, x, self.stages)
        elif self.draws:
            self.passes += 1
            stochastic_pooling.draw(y, winners[0], x, self.geometry, self.seed_of_rank, self.passes)
        else:
            stochastic_pooling.expectation(y, x, self.geometry)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if not propagate_down[0]:
            return
        dx, dy = bottom[0].grads, top[0].grads
        if self.method == PoolingParameter.MAX or self.draws:
            winners = [blob.values for blob in self.winners]
            volume_pooling.max_pool_gradient(dx, dy, winners, self.stages)
        elif self.method == PoolingParameter.AVE:
            volume_pooling.average_pool_gradient(dx, dy, self.stages)
        else:
            x, y = bottom[0].values, top[0].values
            stochastic_pooling.expectation_gradient(dx, dy, x, y, self.geometry)

    def flops(self, bottom: Blobs, top: Blobs) -> int:
        return top[0].count * math.prod(stage.taps for stage in self.stages)

    def state(self) -> Any:
        return super().state() if self.draws else None

    def restore(self, state: Any) -> None:
        if state:
            super().restore(state)
