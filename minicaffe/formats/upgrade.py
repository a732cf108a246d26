"""Caffe's older syntaxes, rewritten in today's as Caffe itself rewrites them."""

from collections.abc import Sequence
from typing import Any

from google.protobuf.message import Message

from minicaffe.errors import DefinitionError, did_you_mean
from minicaffe.glog import logger
from minicaffe.proto.caffe_pb2 import (
    BlobShape,
    LayerParameter,
    NetParameter,
    SolverParameter,
    V1LayerParameter,
)
from minicaffe.proto.definition import LayerDefinition

_SOLVER_TYPES = ("SGD", "Nesterov", "AdaGrad", "RMSProp", "AdaDelta", "Adam")  # by enum number

# Any other V1 type is its name in CamelCase.
_V1_TYPES = {
    "NONE": "",
    "ABSVAL": "AbsVal",
    "ARGMAX": "ArgMax",
    "BN": "BN",
    "BNLL": "BNLL",
    "CROP": "AutoCrop",
    "HDF5_DATA": "HDF5Data",
    "HDF5_OUTPUT": "HDF5Output",
    "LRN": "LRN",
    "MVN": "MVN",
    "RELU": "ReLU",
    "SOFTMAX_LOSS": "SoftmaxWithLoss",
    "TANH": "TanH",
}
_V1_PARAM_SPECS = {
    "param": "name",
    "blob_share_mode": "share_mode",
    "blobs_lr": "lr_mult",
    "weight_decay": "decay_mult",
}
_V1_DATA_BLOCKS = {
    "Data": "data_param",
    "ImageData": "image_data_param",
    "WindowData": "window_data_param",
}
_TRANSFORM_FIELDS = ("scale", "mean_file", "crop_size", "mirror")

# Any other V0 type is its V1 name in lower case.
_V0_TYPES = {
    "conv": "CONVOLUTION",
    "images": "IMAGE_DATA",
    "innerproduct": "INNER_PRODUCT",
    "pool": "POOLING",
}
_V0_FIELDS = {
    "biasterm": "bias_term",
    "kernelsize": "kernel_size",
    "meanfile": "mean_file",
    "batchsize": "batch_size",
    "cropsize": "crop_size",
    "shuffle_images": "shuffle",
}


def upgrade_solver(param: SolverParameter, path: str) -> None:
    """Replace the enum `solver_type` with the string `type`."""
    if param.HasField("solver_type"):
        if param.HasField("type"):
            raise DefinitionError(f'{path}: has both "type" and the old "solver_type"; keep "type"')
        param.type = _SOLVER_TYPES[param.solver_type]
        param.ClearField("solver_type")


def input_layers(
    net: NetParameter, layers: Sequence[LayerDefinition], place: str
) -> list[LayerDefinition]:
    """Return the Input layer that stands for the net's `input` fields, if they need one."""
    if not (net.input and (net.input_shape or net.input_dim)):
        # Caffe drops names without shapes, as a layer may make those blobs. OpenCV needs no shapes.
        made = {top for one in layers for top in one.param.top if top not in one.param.bottom}
        names_left = [name for name in net.input if name not in made]
        bare = LayerParameter(name="input", type="Input", top=names_left)
        return [LayerDefinition(bare, place)] if names_left else []
    if net.input_shape:
        field, given, needed = "input_shape", len(net.input_shape), len(net.input)
        shapes = list(net.input_shape)
    else:
        field, given, needed = "input_dim", len(net.input_dim), 4 * len(net.input)
        shapes = [BlobShape(dim=net.input_dim[first : first + 4]) for first in range(0, needed, 4)]
    names = ", ".join(f'"{name}"' for name in net.input)
    mismatch = f"{place or 'the net'}: input {names} needs {needed} of {field}, found {given}"
    if given < needed:
        hint = " For other than 4 axes, use input_shape { dim: ... }." * (field == "input_dim")
        raise DefinitionError(f"{mismatch}.{hint}")
    if given > needed:
        logger.warning("%s; the rest are ignored", mismatch)
    layer = LayerParameter(name="input", type="Input", top=net.input)
    layer.input_param.shape.extend(shapes[: len(net.input)])
    return [LayerDefinition(layer, place)]


def freeze_batch_norm(layer: LayerParameter) -> None:
    """Old nets list BatchNorm's three statistics as params. A solver must not change those."""
    if layer.type == "BatchNorm" and len(layer.param) == 3:
        for spec in layer.param:
            spec.lr_mult = spec.decay_mult = 0


def upgrade_layers(
    old_layers: Sequence[V1LayerParameter], places: Sequence[str]
) -> list[LayerDefinition]:
    """Return V1 and V0 layers in today's form."""
    layers = []
    paddings: dict[str, V1LayerParameter] = {}  # V0 layers, by their top
    for old, place in zip(old_layers, places):
        if old.layer.type == "padding" and len(old.bottom) == len(old.top) == 1:
            paddings[old.top[0]] = old
            continue
        if old.HasField("layer"):
            where = f'{place or "the net"}: layer "{old.layer.name}"'
            _absorb_padding(old, paddings, where)
            _v0_to_v1(old, where)
        layers.append(LayerDefinition(_v1_to_current(old), place))
    return layers


def _absorb_padding(
    old: V1LayerParameter, paddings: dict[str, V1LayerParameter], where: str
) -> None:
    for index, name in enumerate(old.bottom):
        if name in paddings:
            if old.layer.type not in ("conv", "pool"):
                raise DefinitionError(f'{where}: only "conv" and "pool" can follow a padding layer')
            old.layer.pad = paddings[name].layer.pad
            old.bottom[index] = paddings[name].bottom[0]
    for name in old.top:
        paddings.pop(name, None)


def _v0_to_v1(layer: V1LayerParameter, where: str) -> None:
    """Move each field of the V0 block into the V1 layer around it."""
    v0 = layer.layer
    type_name = _V0_TYPES.get(v0.type, v0.type.upper())
    v1_types = V1LayerParameter.LayerType.keys()
    if type_name not in v1_types:
        hint = did_you_mean(v0.type, [*_V0_TYPES, *map(str.lower, v1_types)])
        raise DefinitionError(f'{where}: unknown V0 layer type "{v0.type}".{hint}')
    _assign(layer, "type", V1LayerParameter.LayerType.Value(type_name))
    own_block = getattr(layer, f"{type_name.lower()}_param", None)
    for field, value in v0.ListFields():
        name = _V0_FIELDS.get(field.name, field.name.removeprefix("det_"))
        if name in ("name", "blobs", "blobs_lr", "weight_decay", "hdf5_output_param"):
            _assign(layer, name, value)
        elif name in _TRANSFORM_FIELDS:
            _assign(layer.transform_param, name, value)
        elif own_block is not None and hasattr(own_block, name):
            _assign(own_block, name, value)
        elif name != "type":
            logger.warning('%s: "%s" has no effect on type "%s"', where, field.name, v0.type)
    layer.ClearField("layer")


def _v1_to_current(old: V1LayerParameter) -> LayerParameter:
    layer = LayerParameter()
    for field, value in old.ListFields():
        if field.name in _V1_PARAM_SPECS:
            while len(layer.param) < len(value):
                layer.param.add()
            for spec, item in zip(layer.param, value):
                setattr(spec, _V1_PARAM_SPECS[field.name], item)
        elif field.name == "type":
            name = V1LayerParameter.LayerType.Name(value)
            layer.type = _V1_TYPES.get(name, "".join(map(str.capitalize, name.split("_"))))
        else:
            _assign(layer, field.name, value)
    if layer.type in _V1_DATA_BLOCKS:
        block = getattr(layer, _V1_DATA_BLOCKS[layer.type])
        for name in filter(block.HasField, _TRANSFORM_FIELDS):
            setattr(layer.transform_param, name, getattr(block, name))
            block.ClearField(name)
    return layer


def _assign(message: Message, name: str, value: Any) -> None:
    target = getattr(message, name)
    if isinstance(target, Message):
        target.CopyFrom(value)
        target.SetInParent()
    elif hasattr(target, "extend"):
        target.extend(value if hasattr(value, "extend") else [value])
    else:
        setattr(message, name, value)
