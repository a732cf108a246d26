"""The base of the layers that read batches from files."""

import weakref
from typing import Any

from google.protobuf.message import Message

from minicaffe import ranks, seeding
from minicaffe.data.prefetch import Prefetcher
from minicaffe.data.source import Batch, Deal, Place, Source
from minicaffe.data.transform import Transform
from minicaffe.errors import DataError
from minicaffe.layers.base import BaseLayer, Blobs
from minicaffe.plan.traits import Traits

_MOST_BATCHES_AHEAD = 64


class _Reading:
    """What must be released when a layer is dropped. The thread refers to this, not the layer."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.prefetcher: Prefetcher | None = None

    def stop(self) -> None:
        if self.prefetcher:
            self.prefetcher.stop()
        self.prefetcher = None

    def close(self) -> None:
        self.stop()
        self.source.close()


class Feed(BaseLayer):
    """Hands out a Source's batches. A thread makes them ahead, from the first forward pass on."""

    bottoms = (0, 0)
    traits = Traits(on_host=True, varies=True)  # images may differ in size from batch to batch

    def open(self, options: Any) -> Source:
        """Make the source that the layer's own block of options describes."""
        raise NotImplementedError

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        block = self.option_blocks[0]
        options = getattr(self.param, block)
        self.require(options.source, f"needs {block}.source")
        self.require(options.batch_size, f"needs a {block}.batch_size above 0")
        self.batch_size = options.batch_size
        self.seed = seeding.new_seed()
        self.place: Place = {}
        self._deal: Deal | None = None
        self._reading = _Reading(self.open(options))
        weakref.finalize(self, self._reading.close)
        for blob, shape in zip(top, self._reading.source.shapes):
            blob.reshape(self.batch_size, *shape)

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        pass

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        arrays, self.place = self._take()
        for blob, array in zip(top, arrays):
            blob.reshape(array.shape)
            blob.values.send(array, ahead=True)

    def _take(self) -> Batch:
        # One rank runs a TEST net, which must therefore see every record.
        share = (ranks.solver_rank(), ranks.solver_count()) if self.training else ()
        deal, reading = Deal(self.batch_size, self.seed, *share), self._reading
        if reading.prefetcher is None or deal != self._deal:
            reading.stop()
            depth = min(max(self.param.data_param.prefetch, 1), _MOST_BATCHES_AHEAD)
            reading.prefetcher = Prefetcher(reading.source.batches(deal, self.place), depth)
            self._deal = deal
        try:
            return reading.prefetcher.take()
        except BaseException:
            reading.stop()  # the next pass tries the same batch again
            raise

    def flops(self, bottom: Blobs, top: Blobs) -> int:
        return 0

    def state(self) -> Any:
        return {"seed": self.seed, "place": self.place}

    def restore(self, state: Any) -> None:
        if not isinstance(state, dict) or not {"seed", "place"} <= set(state):
            raise DataError("the saved state is not that of a data layer")
        self._reading.stop()
        self.seed, self.place = state["seed"], state["place"]

    def transform(self) -> Transform:
        return Transform(self.param.transform_param, self.training)

    def warn_unused(self, options: Message, *names: str) -> None:
        """Point out old options that Caffe passes over in silence."""
        for name in filter(options.HasField, names):
            moved = name in self.param.transform_param.DESCRIPTOR.fields_by_name
            cure = "; move it to transform_param" if moved else ""
            self.warn(f"{self.option_blocks[0]}.{name} has no effect{cure}")
