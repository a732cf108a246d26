"""HDF5Data and HDF5Output."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from minicaffe import ranks
from minicaffe.data.hdf5 import write_rows
from minicaffe.data.sources.base import Source
from minicaffe.data.sources.hdf5 import Hdf5Source
from minicaffe.errors import FileError
from minicaffe.formats.solver_state import stored_count
from minicaffe.layers.base import Blobs
from minicaffe.layers.data.feed import Feed
from minicaffe.layers.host import Arrays, HostLayer
from minicaffe.layers.registry import register
from minicaffe.plan.traits import Traits
from minicaffe.proto.caffe_pb2 import HDF5DataParameter

# A token for the last write to each file. A layer may only replace or extend what it knows of.
_last_writes: dict[str, object] = {}


@register("HDF5Data")
class HDF5Data(Feed):
    """Rows from a list of HDF5 files. Each top comes from the dataset of its own name."""

    tops = (1, None)
    option_blocks = ("hdf5_data_param",)

    def open(self, options: HDF5DataParameter) -> Source:
        self.require(
            not self.param.HasField("transform_param"),
            "takes no transform_param; store transformed values, or add a Power or Scale layer",
        )
        return Hdf5Source(options.source, list(self.param.top), options.shuffle, options.batch_size)


@register("HDF5Output")
class HDF5Output(HostLayer):
    """Writes its bottoms to the datasets "data" and "label" of a file. Each pass adds rows."""

    bottoms, tops = (2, 2), (0, 0)
    option_blocks = ("hdf5_output_param",)
    traits = Traits(backward_reads=(), on_host=True)
    is_discrete = True

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        self.path = self.param.hdf5_output_param.file_name
        self.require(self.path, "needs hdf5_output_param.file_name")
        self.rows, self._file = 0, os.path.realpath(self.path)
        self._last_write = _last_writes.get(self._file)

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        fits = bottom[0].num == bottom[1].num and all(blob.count for blob in bottom)
        self.require_shape(fits, "data and labels with the same first axis", *bottom)

    def compute(self, *bottoms: np.ndarray) -> Arrays:
        if not ranks.solver_rank():  # ranks would overwrite each other's file
            is_anothers = _last_writes.get(self._file) is not self._last_write
            if is_anothers and Path(self._file).exists():
                raise FileError(
                    f"cannot write {self.path}: it holds the rows of another HDF5Output. Give "
                    "each its own file_name. If a solver's train and test nets both have this "
                    "layer, keep it to one of them with include { phase: TEST }."
                )
            arrays = [array.reshape(array.shape + (1,) * (4 - array.ndim)) for array in bottoms]
            write_rows(self._file, dict(zip(("data", "label"), arrays)), self.rows)
            self.rows += len(arrays[0])
            self._last_write = _last_writes[self._file] = object()
        return []

    def state(self) -> Any:
        return self.rows

    def restore(self, state: Any) -> None:
        self.rows = stored_count(state) if Path(self._file).exists() else 0
        self._last_write = _last_writes.get(self._file)
