"""Data: batches from an LMDB or LevelDB database."""

from minicaffe.data.sources.base import Source
from minicaffe.data.sources.database import RecordSource
from minicaffe.layers.data.feed import FOR_BOXES, Feed
from minicaffe.layers.registry import register
from minicaffe.proto.caffe_pb2 import DataParameter

UNUSED = ("scale", "mean_file", "crop_size", "mirror", "rand_skip", "force_encoded_color")


@register("Data")
class Data(Feed):
    """Images and, optionally, labels from an LMDB or LevelDB database of Datum records."""

    tops = (1, 2)
    option_blocks = ("data_param", "transform_param")

    def open(self, options: DataParameter) -> Source:
        self.warn_unused(options, *UNUSED)
        self.refuse_transforms(*FOR_BOXES)
        # The folder shows its backend.
        return RecordSource(options, self.transform(), self.augment(), len(self.param.top) > 1)
