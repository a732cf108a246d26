"""HDF5Data and HDF5Output."""

from pathlib import Path
from typing import Any

import numpy as np

from minicaffe import ranks
from minicaffe.data.hdf5 import write_rows
from minicaffe.data.sources.base import Source
from minicaffe.data.sources.hdf5 import Hdf5Source
from minicaffe.formats.solver_state import stored_count
from minicaffe.layers.base import Blobs
from minicaffe.layers.data.feed import Feed
from minicaffe.layers.host import Arrays, HostLayer
from minicaffe.layers.registry import register
from minicaffe.plan.traits import Traits
from minicaffe.proto.caffe_pb2 import HDF5DataParameter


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
        self.rows = 0

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        fits = bottom[0].num == bottom[1].num and all(blob.count for blob in bottom)
        self.require_shape(fits, "data and labels with the same first axis", *bottom)

    def compute(self, *bottoms: np.ndarray) -> Arrays:
        if not ranks.solver_rank():  # ranks would overwrite each other's file
            arrays = [array.reshape(array.shape + (1,) * (4 - array.ndim)) for array in bottoms]
            write_rows(self.path, dict(zip(("data", "label"), arrays)), self.rows)
            self.rows += len(arrays[0])
        return []

    def state(self) -> Any:
        return self.rows

    def restore(self, state: Any) -> None:
        self.rows = stored_count(state) if Path(self.path).exists() else 0
