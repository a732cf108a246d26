"""The ways in which a block of options may give a window's size, stride and pad.

Scripts assign `pooling_param.kernel_size = 3`, so that field holds one value. Several, which the
forks for video and volumes allow, are kept in `kernel_shape`; likewise for `stride` and `pad`.
"""

from typing import Any

from google.protobuf.message import Message

from minicaffe.proto.caffe_pb2 import LayerParameter, PoolingParameter

POOLINGS = ("Pooling", "PoolingND", "NdPooling")
WINDOW_FIELDS = ("kernel_size", "stride", "pad")


def window_options(param: LayerParameter) -> Any:
    """Return the block that describes a pooling's or a convolution's window."""
    if param.type == "DeformableConvolution":
        return param.deformable_convolution_param
    if param.type == "PoolingND" and param.HasField("pooling_nd_param"):
        return param.pooling_nd_param
    return param.pooling_param if param.type in POOLINGS else param.convolution_param


def spellings(options: Any, name: str) -> dict[str, list[int]]:
    """Return the values of `name` under each of its spellings that is used: none or one, if sound.

    For "pad" those are "pad", "pad_shape" and "pad_h and pad_w".
    """
    given = {field.name: value for field, value in options.ListFields()}
    height, width, shape = (_spelt(name, suffix) for suffix in ("h", "w", "shape"))
    found = {}
    if name in given:
        found[name] = [given[name]] if isinstance(given[name], int) else list(given[name])
    if shape in given:
        found[shape] = list(given[shape].dim)
    if height in given or width in given:
        found[f"{height} and {width}"] = [given.get(height, 0), given.get(width, 0)]
    return found


def listed(options: Any, name: str) -> list[int]:
    """Return the values of `name`, however it is spelt."""
    return next(iter(spellings(options, name).values()), [])


def shape_field(message: Message, name: str) -> str | None:
    """Return the field that takes several values in place of `name`, if `name` needs one."""
    needs_one = isinstance(message, PoolingParameter) and name in WINDOW_FIELDS
    return _spelt(name, "shape") if needs_one else None


def _spelt(name: str, suffix: str) -> str:
    return f"{name.removesuffix('_size')}_{suffix}"
