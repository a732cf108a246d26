"""The names that the forks for video and volumes give to Pooling and Convolution."""

from minicaffe.layers.base import Blobs
from minicaffe.layers.convolution import Convolution
from minicaffe.layers.pooling import Pooling
from minicaffe.layers.registry import register
from minicaffe.layers.window import Sizes


@register("NdPooling")
class NdPooling(Pooling):
    """A Pooling whose window is given by `kernel_shape`, `stride_shape` and `pad_shape`."""


@register("PoolingND")
class PoolingND(Pooling):
    """A Pooling whose options are in `pooling_nd_param`."""

    option_blocks = ("pooling_nd_param", "pooling_param")

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        has_both = all(map(self.param.HasField, ("pooling_nd_param", "pooling_param")))
        self.require(not has_both, "takes pooling_nd_param or pooling_param, not both")
        super().setup(bottom, top)


@register("NdConvolution")
class NdConvolution(Convolution):
    """A Convolution whose window is given by `kernel_shape`, `stride_shape` and `pad_shape`.

    As in its fork, the top leaves out each spatial axis of size 1.
    """

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        super().setup(bottom, top)
        self.is_planar = False  # its top may have fewer than four axes

    def top_sizes(self, out_sizes: Sizes) -> Sizes:
        return tuple(size for size in out_sizes if size != 1)
