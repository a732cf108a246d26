"""Takes the margins out of a face net's head. They need the labels, which only training has."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace

from minicaffe.proto.caffe_pb2 import LayerParameter
from minicaffe.proto.definition import LayerDefinition


def without_margins(layers: Sequence[LayerDefinition]) -> list[LayerDefinition]:
    """Return layers that give the plain scores, and that load the same weights by name."""
    is_sphereface = any(layer.param.type == "MarginInnerProduct" for layer in layers)
    plain = []
    for layer in layers:
        param = deepcopy(layer.param)
        if param.type in ("LabelSpecificAdd", "CosinAddm"):
            if param.top[:1] == param.bottom[:1]:
                continue
            _become(param, "Split", "label_specific_add_param", "cosin_add_m_param")
        elif param.type == "MarginInnerProduct":
            _become_product(param, "margin_inner_product_param")
            param.inner_product_param.normalize = True
        elif param.type == "LargeMarginInnerProduct":
            _become_product(param, "largemargin_inner_product_param")
        elif is_sphereface and _is_bare_normalize(param):
            param.norm_param.scale_filler.value = 1  # or that `normalize` would change its meaning
        plain.append(replace(layer, param=param))
    return plain


def _is_bare_normalize(param: LayerParameter) -> bool:
    has_options = param.HasField("norm_param") or param.HasField("normalize_param")
    return param.type == "Normalize" and len(param.top) == 1 and not has_options


def _become(param: LayerParameter, kind: str, *dropped_blocks: str) -> None:
    param.type = kind
    del param.bottom[1:], param.top[1:], param.propagate_down[1:], param.loss_weight[1:]
    for block in dropped_blocks:
        param.ClearField(block)


def _become_product(param: LayerParameter, block: str) -> None:
    old, new = getattr(param, block), param.inner_product_param
    new.num_output, new.bias_term = old.num_output, False
    if old.HasField("axis"):
        new.axis = old.axis
    if old.HasField("weight_filler"):
        new.weight_filler.CopyFrom(old.weight_filler)
    _become(param, "InnerProduct", block)
