"""DummyData: tops that fillers make."""

from typing import Any

import numpy as np

from minicaffe import ranks
from minicaffe.layers import fillers
from minicaffe.layers.base import Blobs
from minicaffe.layers.registry import register
from minicaffe.layers.seeded import Seeded
from minicaffe.plan.traits import Traits
from minicaffe.proto.caffe_pb2 import FillerParameter

_LEGACY_AXES = ("num", "channels", "height", "width")


@register("DummyData")
class DummyData(Seeded):
    """Tops from fillers: random ones on every pass, constant ones once, for scripts to set."""

    bottoms, tops = (0, 0), (1, None)
    option_blocks = ("dummy_data_param",)
    traits = Traits(on_host=True)

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.dummy_data_param
        if any(getattr(options, axis) for axis in _LEGACY_AXES):
            self.require(not options.shape, "takes shape, or num, channels, height and width")
            shapes = list(zip(*(self._for_each(top, axis) for axis in _LEGACY_AXES)))
        else:
            shapes = [shape.dim for shape in self._for_each(top, "shape")]
        given = self._for_each(top, "data_filler") if options.data_filler else None
        self.top_fillers = given or [FillerParameter()] * len(top)
        self.is_constant = all(filler.type == "constant" for filler in self.top_fillers)
        for blob, shape, filler in zip(top, shapes, self.top_fillers):
            blob.reshape(shape)
            fillers.check(filler, blob.shape)
            if filler.type == "constant" and filler.value:
                blob.values.write(filler.value)
        self.take_seed()

    def _for_each(self, top: Blobs, field: str) -> list[Any]:
        values = list(getattr(self.param.dummy_data_param, field))
        self.require(
            len(values) in (1, len(top)),
            f"has {len(values)} of {field}, but needs one, or one for each of its {len(top)} tops",
        )
        return values * (len(top) // len(values))

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        pass

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        self.passes += 1
        for index, (blob, filler) in enumerate(zip(top, self.top_fillers)):
            if filler.type != "constant":
                random = np.random.default_rng([self.seed, self.passes, index, ranks.solver_rank()])
                blob.values.send(fillers.draw(filler, blob.shape, random))

    def flops(self, bottom: Blobs, top: Blobs) -> int:
        return 0
