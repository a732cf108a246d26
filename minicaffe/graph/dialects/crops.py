"""Works out the offsets that align a Crop layer's two bottoms, as the first Crop layer did."""

import math
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any, NamedTuple

from minicaffe.errors import DefinitionError
from minicaffe.formats.windows import POOLINGS, listed, window_options
from minicaffe.glog import logger
from minicaffe.proto.caffe_pb2 import LayerParameter
from minicaffe.proto.definition import LayerDefinition

_KEEP_POSITIONS = frozenset(
    {"AbsVal", "BNLL", "Clip", "ELU", "Exp", "Log", "Power", "PReLU", "ReLU", "ReLU6", "Sigmoid"}
    | {"Swish", "TanH", "Threshold", "Dropout", "Softmax", "Eltwise", "Concat", "Slice", "Split"}
    | {"BatchNorm", "BN", "Bias", "Scale", "LRN", "MVN", "Normalize"}
)
_WINDOWS = frozenset(
    {"Convolution", "ConvolutionDepthwise", "DepthwiseConvolution", "Deconvolution"}
    | {"DeformableConvolution", *POOLINGS}
)


class _Map(NamedTuple):
    """Along one axis, position p of the blob `origin` is position a p + b of this one."""

    origin: str
    a: float = 1
    b: float = 0


def align_crops(layers: Sequence[LayerDefinition]) -> list[LayerDefinition]:
    """Return `layers` with the offsets of each AutoCrop filled in.

    A Crop without crop_param cuts at 0 in Caffe, but is an AutoCrop in some forks. Only its
    author knows which is meant, so it gets a warning where the two differ. But CRF-as-RNN's own
    layer shows its fork.
    """
    if not any(_is_open(layer.param) for layer in layers):
        return list(layers)
    maps: dict[str, list[_Map]] = {}  # by blob, for rows and for columns
    is_crf = any(layer.param.type == "MultiStageMeanfield" for layer in layers)
    aligned = []
    for layer in layers:
        param = layer.param
        sources = [maps.get(name) or [_Map(name)] * 2 for name in param.bottom]
        if _is_open(param) and len(sources) == 2:
            aligns = is_crf or param.type == "AutoCrop"
            param = _with_offsets(layer, *sources, warns=not aligns)
            layer = replace(layer, param=param) if aligns else layer
        moved = [
            _through(param, axis, one) for axis, one in enumerate(sources[0] if sources else ())
        ]
        for name in set(param.top) - set(param.bottom):
            maps[name] = [one or _Map(name) for one in moved]
        aligned.append(layer)
    return aligned


def _is_open(param: LayerParameter) -> bool:
    return param.type in ("Crop", "AutoCrop") and not param.HasField("crop_param")


def _with_offsets(
    layer: LayerDefinition, source: list[_Map], model: list[_Map], *, warns: bool
) -> LayerParameter:
    param = deepcopy(layer.param)
    try:
        offsets = list(map(_offset, source, model))
    except DefinitionError as error:
        if param.type == "Crop":  # so Caffe's own layer is meant
            return param
        raise DefinitionError(
            f"{layer.describe()}: cannot align its bottoms: {error}. Give the offset yourself, as "
            "in crop_param { offset: 0 }."
        ) from None
    param.crop_param.offset.extend(offsets[: len(set(offsets))])
    if warns and any(offsets):
        logger.warning(
            "%s: has no crop_param, so it cuts at offset 0, but its bottoms align at offset %s. If "
            "the net is from the fork of HED or FCN, its results are shifted: change "
            'the type to "AutoCrop". If 0 is meant, add crop_param { offset: 0 }.',
            *(layer.describe(), " and ".join(map(str, param.crop_param.offset))),
        )
    return param


def _offset(source: _Map, model: _Map) -> int:
    if source.origin != model.origin:
        raise DefinitionError(
            f'their positions can be traced to "{source.origin}" and to "{model.origin}", but '
            "not to one blob"
        )
    if not math.isclose(source.a, model.a):
        raise DefinitionError("their scales differ")
    offset = source.b - model.b
    if not (-0.5 < offset < 2**31 and abs(offset - round(offset)) < 1e-6):
        raise DefinitionError(f"the offset would be {offset:g}")
    return round(offset)


def _through(param: LayerParameter, axis: int, source: _Map) -> _Map | None:
    """Return the map of a layer's top from its first bottom's, or None if it keeps no positions."""
    origin, a, b = source
    if param.type in _KEEP_POSITIONS:
        return source
    if param.type in ("Crop", "AutoCrop"):
        first = param.crop_param.axis + 4 * (param.crop_param.axis < 0)
        offsets = param.crop_param.offset
        index = min(2 + axis - first, len(offsets) - 1)
        return _Map(origin, a, b - (offsets[index] if index >= 0 else 0))
    options = window_options(param)
    kernel, stride = _size(options, "kernel_size", axis, 0), _size(options, "stride", axis, 1)
    if param.type not in _WINDOWS or not (kernel and stride):
        return None
    centre = _size(options, "dilation", axis, 1) * (kernel - 1) / 2 - _size(options, "pad", axis, 0)
    if param.type == "Deconvolution":
        return _Map(origin, a * stride, b * stride + centre)
    return _Map(origin, a / stride, (b - centre) / stride)


def _size(options: Any, name: str, axis: int, default: int) -> int:
    sizes = listed(options, name) or [default]
    return (sizes * 2)[axis - 2]
