"""Tells Cascade R-CNN's ROIAlign from Mask R-CNN's, by the layers that read its top."""

from collections.abc import Sequence

from minicaffe.errors import DefinitionError
from minicaffe.proto.definition import LayerDefinition

_HEADS = {"Convolution", "Deconvolution", "InnerProduct"}


def refuse_other_roi_aligns(layers: Sequence[LayerDefinition]) -> None:
    """Refuse an ROIAlign whose samples reach a head unpooled, unless it has a `pad_ratio`."""
    samplers: dict[str, LayerDefinition] = {}  # by the blob that holds their samples
    for layer in layers:
        param = layer.param
        source = next((samplers[name] for name in param.bottom if name in samplers), None)
        if source and param.type in _HEADS:
            raise DefinitionError(
                f"{source.describe()}: two layers are called ROIAlign. Cascade R-CNN's gives "
                "(pooled_h + 1) x (pooled_w + 1) samples to a Pooling layer. Mask R-CNN's pools by "
                "itself, in a way that differs between forks, and is not supported. No Pooling "
                f'comes before layer "{param.name}", so this seems to be the second. If it is the '
                'first, say so with "pad_ratio: 0" in roi_pooling_param.'
            )
        if param.type == "ROIAlign":
            source = None if param.roi_pooling_param.HasField("pad_ratio") else layer
        for name in param.top:
            samplers.pop(name, None)
            if source and param.type != "Pooling":
                samplers[name] = source
