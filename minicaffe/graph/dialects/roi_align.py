"""Tells Cascade R-CNN's ROIAlign from Mask R-CNN's, by the layers that read its top."""

from collections.abc import Sequence

from minicaffe.errors import DefinitionError
from minicaffe.formats.windows import listed
from minicaffe.proto.caffe_pb2 import LayerParameter
from minicaffe.proto.definition import LayerDefinition

_READERS = {"Convolution", "Deconvolution", "InnerProduct", "Pooling"}


def refuse_other_roi_aligns(layers: Sequence[LayerDefinition]) -> None:
    """Refuse an ROIAlign whose samples are not read as corners, unless it has a `pad_ratio`."""
    samplers: dict[str, LayerDefinition] = {}  # by the blob that holds their samples
    for layer in layers:
        param = layer.param
        source = next((samplers[name] for name in param.bottom if name in samplers), None)
        if source and _pools_corners(param):
            source = None
        if source and param.type in _READERS:
            raise DefinitionError(
                f"{source.describe()}: two layers are called ROIAlign. Cascade R-CNN's gives "
                "(pooled_h + 1) x (pooled_w + 1) samples to a 2 x 2 Pooling of stride 1. Mask "
                "R-CNN's pools by itself, in a way that differs between forks, and is not "
                f'supported. Layer "{param.name}" reads this one without such a Pooling, so it '
                'seems to be the second. If it is the first, say so with "pad_ratio: 0" in '
                "roi_pooling_param."
            )
        if param.type == "ROIAlign":
            source = None if param.roi_pooling_param.HasField("pad_ratio") else layer
        for name in param.top:
            samplers.pop(name, None)
            if source:
                samplers[name] = source


def _pools_corners(param: LayerParameter) -> bool:
    """Only this window turns the corners of pooled_h x pooled_w bins into those bins."""
    kernel, stride, pad = (
        set(listed(param.pooling_param, name)) for name in ("kernel_size", "stride", "pad")
    )
    return param.type == "Pooling" and kernel == {2} and stride <= {1} and pad <= {0}
