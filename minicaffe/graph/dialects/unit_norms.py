"""Tells which of the two layers called Normalize is meant, where only the whole net can."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace

from minicaffe.proto.definition import LayerDefinition


def mark_unit_norms(
    layers: Sequence[LayerDefinition], whole_net: Sequence[LayerDefinition]
) -> list[LayerDefinition]:
    """Give each bare Normalize a `normalize_param`, if the net is from the fork that has one.

    An InnerProduct with `normalize` shows that, in whichever phase it stands.
    """
    products = (one.param for one in whole_net if one.param.type == "InnerProduct")
    if not any(param.inner_product_param.normalize for param in products):
        return list(layers)
    return [_marked(layer) for layer in layers]


def _marked(layer: LayerDefinition) -> LayerDefinition:
    if layer.param.type != "Normalize" or layer.param.HasField("norm_param"):
        return layer
    param = deepcopy(layer.param)
    param.normalize_param.SetInParent()
    return replace(layer, param=param)
