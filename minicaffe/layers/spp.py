"""SPP: spatial pyramid pooling."""

from typing import Any, cast

from minicaffe.blob import Blob
from minicaffe.layers import registry
from minicaffe.layers.base import BaseLayer, Blobs, Flags
from minicaffe.layers.pooling import Pooling
from minicaffe.ops.map import add
from minicaffe.proto.caffe_pb2 import LayerParameter, PoolingParameter, SPPParameter

HIGHEST_PYRAMID = 15  # the next level alone has more bins than a blob of two channels can hold


@registry.register("SPP")
class SPP(BaseLayer):
    """Pools an image of any size into 1 x 1, 2 x 2, 4 x 4 ... bins, and joins the results.

    There are `pyramid_height` levels.
    """

    option_blocks = ("spp_param",)

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.spp_param
        height = options.pyramid_height
        self.require(
            0 < height <= HIGHEST_PYRAMID, f"needs a pyramid_height from 1 to {HIGHEST_PYRAMID}"
        )
        method = SPPParameter.PoolMethod.Name(options.pool)
        pooling = PoolingParameter(pool=method, kernel_size=1)
        self.levels = [cast(Pooling, self._inner("Pooling", pooling)) for _ in range(height)]
        self.pooled, self.flat = ([Blob() for _ in self.levels] for _ in range(2))
        for level, pooled in zip(self.levels, self.pooled):
            level.setup(bottom, [pooled])
        self.concat = self._inner("Concat")
        first = self.levels[0].traits
        self.refine(backward_reads=("bottom",) if first.backward_reads else (), random=first.random)
        self.source = Blob()  # the bottom's values, with room for one level's gradient

    def _inner(self, kind: str, pooling: PoolingParameter | None = None) -> BaseLayer:
        param = LayerParameter(name=self.name, type=kind, pooling_param=pooling)
        param.phase = self.param.phase
        return registry.create_inner(self, param)

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        blob = bottom[0]
        self.require_four_axes(blob)
        for index, (level, pooled, flat) in enumerate(zip(self.levels, self.pooled, self.flat)):
            bins = 2**index
            level.kernel = level.stride = -(-blob.height // bins), -(-blob.width // bins)
            rows, columns = (size * bins for size in level.kernel)
            level.pad = (rows - blob.height + 1) // 2, (columns - blob.width + 1) // 2
            fits = all(pad < size for pad, size in zip(level.pad, level.kernel))
            self.require_shape(fits, f"a size that leaves none of {bins} x {bins} bins empty", blob)
            level.reshape(bottom, [pooled])
            flat.reshape(blob.num, pooled.around(1, 4)[1], *[1, 1] * (len(self.levels) == 1))
            flat.share_data(pooled)
            flat.share_diff(pooled)
        self.concat.reshape(self.flat, top)
        self.source.reshape(blob.shape)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        for level, pooled in zip(self.levels, self.pooled):
            level.runs_backward = self.runs_backward
            level.forward(bottom, [pooled])
        self.concat.forward(self.flat, top)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if not propagate_down[0]:
            return
        self.concat.backward(top, [True] * len(self.flat), self.flat)
        self.levels[0].backward(self.pooled[:1], propagate_down, bottom)
        self.source.share_data(bottom[0])
        for level, pooled in zip(self.levels[1:], self.pooled[1:]):
            level.backward([pooled], propagate_down, [self.source])
            add(bottom[0].grads, bottom[0].grads, self.source.grads)

    def flops(self, bottom: Blobs, top: Blobs) -> int:
        return sum(level.flops(bottom, [blob]) for level, blob in zip(self.levels, self.pooled))

    def state(self) -> Any:
        return [level.state() for level in self.levels]

    def restore(self, state: Any) -> None:
        for level, part in zip(self.levels, state):
            level.restore(part)
