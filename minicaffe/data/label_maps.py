"""SSD's label maps: text files with an `item { name: ... label: ... }` for each class."""

import os
import unicodedata

from minicaffe.errors import DataError
from minicaffe.formats.diagnose import Scope, merge_fields
from minicaffe.formats.files import StrPath, read_text
from minicaffe.formats.outline import Outline, quoted
from minicaffe.formats.prototxt import MAX_PROTOTXT_BYTES
from minicaffe.proto.annotations_pb2 import LabelMap


def read_label_map(path: StrPath) -> LabelMap:
    outline = Outline(read_text(path, "label map", MAX_PROTOTXT_BYTES), os.fspath(path))
    fields, label_map = list(outline.fields()), LabelMap()
    for problem in merge_fields(fields, label_map, Scope(outline, "a label map")):
        raise DataError(str(problem))
    if not label_map.item:
        raise DataError(f'{path}: the label map has no item {{ name: "..." label: ... }}')
    return label_map


def classes_by_name(path: StrPath, unique: bool) -> dict[str, int]:
    """Read a label map. Of two items with one name the last wins, unless names must be `unique`."""
    classes: dict[str, int] = {}
    for number, item in enumerate(read_label_map(path).item, 1):
        if not (item.name and item.HasField("label")):
            raise DataError(f"{path}: item {number} needs a name and a label")
        name = unicodedata.normalize("NFC", item.name)
        if unique and name in classes:
            raise DataError(f"{path}: the name {quoted(name)} is listed twice")
        classes[name] = item.label
    return classes
