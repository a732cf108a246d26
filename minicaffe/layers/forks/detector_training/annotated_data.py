"""AnnotatedData: SSD's batches of augmented images and their boxes."""

from minicaffe.data.sources.annotated import AnnotatedSource
from minicaffe.data.sources.base import Source
from minicaffe.layers.data.database import UNUSED
from minicaffe.layers.data.feed import Feed
from minicaffe.layers.registry import register
from minicaffe.proto.caffe_pb2 import DataParameter


@register("AnnotatedData")
class AnnotatedData(Feed):
    """Images and their boxes from a database that `convert_annoset` wrote, with SSD's augmentation.

    The second top is 1 x 1 x G x 8, with a row of (image, class, instance, x1, y1, x2, y2,
    difficult) for each box of the batch, or one row of -1 if it has none.
    """

    tops = (1, 2)
    option_blocks = ("data_param", "transform_param", "annotated_data_param")

    def open(self, options: DataParameter) -> Source:
        self.warn_unused(options, *UNUSED)
        own, transform = self.param.annotated_data_param, self.transform()
        augment = self.augment(own.batch_sampler)
        varies = augment.resize and augment.resize.covers and not transform.crop
        self.require(
            not varies or options.batch_size == 1,
            "needs a batch_size of 1 with FIT_SMALL_SIZE, since its images then differ in size",
        )
        return AnnotatedSource(options, transform, augment, own.HasField("anno_type"))
