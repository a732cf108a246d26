"""Tells R-FCN's SmoothL1Loss from Fast R-CNN's, where only another in the net can."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace

from minicaffe.proto.caffe_pb2 import LayerParameter, LossParameter
from minicaffe.proto.definition import LayerDefinition


def mark_box_losses(
    layers: Sequence[LayerDefinition], whole_net: Sequence[LayerDefinition]
) -> list[LayerDefinition]:
    """If one SmoothL1Loss has what only R-FCN's has, give the bare ones its default divisor."""
    if not any(_is_rfcns(layer.param) for layer in whole_net):
        return list(layers)
    return [_marked(layer) for layer in layers]


def _is_rfcns(param: LayerParameter) -> bool:
    is_fixed = param.loss_param.normalization == LossParameter.PRE_FIXED
    return param.type == "SmoothL1Loss" and (is_fixed or len(param.top) == 2)


def _marked(layer: LayerDefinition) -> LayerDefinition:
    param = layer.param
    has_options = param.HasField("smooth_l1_loss_param") or param.loss_param.ListFields()
    if param.type != "SmoothL1Loss" or len(param.bottom) == 4 or has_options:
        return layer
    param = deepcopy(param)
    param.loss_param.normalization = LossParameter.VALID
    return replace(layer, param=param)
