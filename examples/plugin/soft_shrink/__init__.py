"""A layer from another package, with its own kernels and its own block of options."""

from collections.abc import Sequence
from pathlib import Path

import minicaffe
from soft_shrink.options_pb2 import SoftShrinkParameter

Blobs = Sequence[minicaffe.Blob]
KERNELS = minicaffe.Program(Path(__file__).with_name("soft_shrink.cl"))


@minicaffe.register("SoftShrink", soft_shrink_param=SoftShrinkParameter)
class SoftShrink(minicaffe.BaseLayer):
    """Moves each value towards 0 by at most `threshold`."""

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = self.definition.blocks.get("soft_shrink_param", SoftShrinkParameter())
        self.threshold = options.threshold
        self.require(self.threshold >= 0, f"threshold must be 0 or more, not {self.threshold}")

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        x, y = bottom[0], top[0]
        KERNELS.launch("shrink", x.count, y.values, x.values, x.count, self.threshold)

    def backward(self, top: Blobs, propagate_down: Sequence[bool], bottom: Blobs) -> None:
        x, y = bottom[0], top[0]
        if propagate_down[0]:
            arguments = (x.grads, y.grads, x.values, x.count, self.threshold)
            KERNELS.launch("shrink_gradient", x.count, *arguments)
