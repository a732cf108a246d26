"""ImageData and WindowData: batches from image files."""

from minicaffe.data.sources.base import Source
from minicaffe.data.sources.image_files import ImageSource
from minicaffe.data.sources.windows import WindowSource
from minicaffe.layers.data.feed import FOR_BOXES, Feed
from minicaffe.layers.registry import register
from minicaffe.proto.caffe_pb2 import ImageDataParameter, WindowDataParameter


@register("ImageData")
class ImageData(Feed):
    """Images and labels from a text file with a line of `path label` for each."""

    tops = (2, 2)
    option_blocks = ("image_data_param", "transform_param")

    def open(self, options: ImageDataParameter) -> Source:
        self.warn_unused(options, "scale", "mean_file", "crop_size", "mirror")
        self.refuse_transforms(*FOR_BOXES)
        return ImageSource(options, self.transform(), self.augment())


@register("WindowData")
class WindowData(Feed):
    """Random object and background windows from an R-CNN window file, warped to `crop_size`."""

    tops = (2, 2)
    option_blocks = ("window_data_param", "transform_param")

    def open(self, options: WindowDataParameter) -> Source:
        self.warn_unused(options, "mean_file", "crop_size", "mirror")
        self.refuse_transforms(*FOR_BOXES, "resize_param", "crop_h", "crop_w")
        if self.param.transform_param.scale != 1:
            self.warn("transform_param.scale has no effect; move it to window_data_param")
        return WindowSource(options, self.transform())
