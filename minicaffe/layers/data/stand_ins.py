"""Input layers to put in place of data layers, so that a net wires with no dataset present."""

from collections.abc import Mapping, Sequence
from typing import Any

from minicaffe.formats.files import why_absent
from minicaffe.layers.data.feed import Feed
from minicaffe.layers.registry import class_of
from minicaffe.proto.caffe_pb2 import LayerParameter
from minicaffe.proto.definition import LayerDefinition

Shape = Sequence[int]


def reads_files(param: LayerParameter) -> bool:
    return issubclass(class_of(param), Feed)


def why_no_source(param: LayerParameter) -> str | None:
    """Return the message for a reader whose source is absent, and None for any other layer."""
    source = _options(param).source if reads_files(param) else ""
    return why_absent(source, "source") if source else None


def top_shapes(param: LayerParameter, given: Mapping[str, Shape]) -> dict[str, Shape | None]:
    """Return the shape of each top of a reader: as given, as its options imply, or None."""
    options = _options(param)
    batched = param.top[:1] if param.type == "AnnotatedData" else param.top
    batch = next((given[name][0] for name in batched if given.get(name)), options.batch_size)
    implied: dict[int, Shape | None] = {}
    if param.type == "HDF5Data":
        implied = {index: (batch,) for index, name in enumerate(param.top) if name == "label"}
    else:
        image = _image_shape(param, options)
        labels = (1, 1, 1, 8) if param.type == "AnnotatedData" else (batch,)
        implied = {0: (batch, *image) if all(image) else None, 1: labels}
    return {name: given.get(name, implied.get(index)) for index, name in enumerate(param.top)}


def as_input(definition: LayerDefinition, given: Mapping[str, Shape]) -> LayerDefinition | None:
    """Return an Input layer with a reader's name, rules and tops, or None if a shape is unknown.

    `given` maps blob names to whole shapes, the batch included.
    """
    old = definition.param
    shapes = top_shapes(old, given)
    if None in shapes.values():
        return None
    param = LayerParameter(
        name=old.name, type="Input", top=old.top, include=old.include, exclude=old.exclude
    )
    if old.HasField("phase"):
        param.phase = old.phase
    for name in old.top:
        param.input_param.shape.add(dim=shapes[name])
    return LayerDefinition(param, definition.place)


def _options(param: LayerParameter) -> Any:
    return getattr(param, class_of(param).option_blocks[0])


def _image_shape(param: LayerParameter, options: Any) -> Shape:
    """Return channels, height and width, with 0 for what only the data can tell."""
    transform = param.transform_param
    height = transform.crop_size or transform.crop_h or transform.resize_param.height
    width = transform.crop_size or transform.crop_w or transform.resize_param.width
    if param.type == "ImageData":
        channels = 3 if options.is_color else 1
        height, width = height or options.new_height, width or options.new_width
    elif len(transform.mean_value) > 1:
        channels = len(transform.mean_value)
    else:
        channels = 1 if transform.force_gray else 3  # what is cropped is nearly always in colour
    return channels, height, width
