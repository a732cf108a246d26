"""The base of the layers that read batches from files."""

import weakref
from collections.abc import Sequence
from typing import Any

from google.protobuf.message import Message

from minicaffe import ranks, seeding
from minicaffe.data.augment.steps import Augment
from minicaffe.data.augment.transform import Transform
from minicaffe.data.sources.base import VERSION, Place, Shard, Source
from minicaffe.data.sources.workers import Batch, Workers
from minicaffe.errors import DataError
from minicaffe.formats.solver_state import stored_count
from minicaffe.layers.base import BaseLayer, Blobs
from minicaffe.plan.traits import Traits
from minicaffe.proto.annotations_pb2 import BatchSampler

# The fields of transform_param that SSD applies in AnnotatedData alone.
FOR_BOXES = ("distort_param", "expand_param", "emit_constraint")


class _Reading:
    """What must be released when a layer is dropped. The workers never refer to the layer."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.workers: Workers | None = None

    def stop(self) -> None:
        workers, self.workers = self.workers, None  # first, as Ctrl-C may cut the wait short
        if workers:
            workers.stop()

    def close(self) -> None:
        if self.workers:
            self.workers.stop(then=self.source.close)
        else:
            self.source.close()


class Feed(BaseLayer):
    """Hands out a Source's batches. Workers make them ahead, from the first forward pass on."""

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
        self.seed, self.version = seeding.new_seed(), VERSION
        self.place: Place = {}
        self._reading = _Reading(self.open(options))
        weakref.finalize(self, self._reading.close)
        for blob, shape in zip(top, self._reading.source.shapes):
            blob.reshape(shape)

    def preload(self) -> None:
        """A `Net` calls this. Tools that only want shapes do not."""
        self._reading.source.preload(Shard(self.batch_size, self.seed))

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        pass

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        arrays, self.place = self._take()
        for blob, array in zip(top, arrays):
            blob.reshape(array.shape)
            blob.values.send(array, ahead=True)

    def _take(self) -> Batch:
        # One rank runs a TEST net, which must therefore see every record.
        rank, count = (ranks.solver_rank(), ranks.solver_count()) if self.training else (0, 1)
        shard, reading = Shard(self.batch_size, self.seed, rank, count, self.version), self._reading
        if reading.workers is None or shard != reading.workers.shard:
            reading.stop()
            ahead = self.param.data_param.prefetch
            reading.workers = Workers(reading.source, shard, self.place, ahead)
        try:
            return reading.workers.take()
        except BaseException:
            reading.stop()  # the next pass tries the same batch again
            raise

    def flops(self, bottom: Blobs, top: Blobs) -> int:
        return 0

    def state(self) -> Any:
        return {"seed": self.seed, "place": self.place, "version": self.version}

    def restore(self, state: Any) -> None:
        if not isinstance(state, dict) or not {"seed", "place"} <= set(state):
            raise DataError("the saved state is not that of a data layer")
        if (version := state.get("version", 1)) not in range(1, VERSION + 1):
            raise DataError(f"the saved state is of version {version}, from a newer minicaffe")
        place = {
            key: bytes.fromhex(value).hex() if key == "last_key" else stored_count(value, 2**53)
            for key, value in dict(state["place"]).items()
        }
        self._reading.stop()
        self.seed, self.place, self.version = stored_count(state["seed"]), place, version

    def transform(self) -> Transform:
        return Transform(self.param.transform_param, self.training)

    def augment(self, samplers: Sequence[BatchSampler] = ()) -> Augment:
        return Augment(self.param.transform_param, samplers)

    def refuse_transforms(self, *names: str) -> None:
        for name in names:
            self.require(
                not self.param.transform_param.HasField(name),
                f"does not apply transform_param.{name}, and neither does SSD's {self.type}. "
                "Delete it, or use AnnotatedData, which also reads images with one label each.",
            )

    def warn_unused(self, options: Message, *names: str) -> None:
        """Point out old options that Caffe passes over in silence."""
        for name in filter(options.HasField, names):
            moved = name in self.param.transform_param.DESCRIPTOR.fields_by_name
            cure = "; move it to transform_param" if moved else ""
            self.warn(f"{self.option_blocks[0]}.{name} has no effect{cure}")
