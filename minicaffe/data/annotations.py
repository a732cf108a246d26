"""The objects of one image, from a file of VOC's XML, of COCO's JSON, or of plain text."""

import json
import math
import os
import re
import unicodedata
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from minicaffe.data import lists
from minicaffe.data.images import Size
from minicaffe.errors import DataError, did_you_mean
from minicaffe.formats.files import read_bytes, read_text
from minicaffe.formats.outline import quoted
from minicaffe.glog import logger
from minicaffe.proto.annotations_pb2 import AnnotationGroup

MAX_BYTES = 16 * 2**20
SPLIT = (
    "Split a whole dataset's file, such as COCO's, into one for each image: "
    '{"image": {"height": H, "width": W}, "annotation": [its entries of "annotations"]}.'
)
_WHAT = "annotation file"
_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_FARTHEST = 2**24  # pixels
_MOST_WORDS = 16  # of a line of text
_FLAGS = {"": False, "0": False, "false": False, "1": True, "true": True}
_TEXT_LINE = "class xmin ymin xmax ymax"
_PYTHONS_UTF8 = re.compile(rb"(?i)\A(<\?xml[^>]{0,200})utf_?8")  # which expat does not know


class _Object(NamedTuple):
    place: str  # the file, and which object in it
    kind: str | int  # a name for the label map, or a class
    corners: list[float]  # in pixels
    is_difficult: bool = False


_Contents = tuple[list[_Object], tuple[float | None, float | None]]  # and the stated height, width


def read_groups(
    path: str, form: str, classes: Mapping[str, int], image_size: Size
) -> list[AnnotationGroup]:
    """Return a file's boxes by class, as fractions of the size that it states, or the image's."""
    objects, stated = FORMS[form](path)
    height, width = (own if given is None else given for given, own in zip(stated, image_size))
    _compare_sizes(path, (height, width), image_size)
    corners = [corner for one in objects for corner in one.corners]
    if max(corners, default=0) < 2 < max(height, width) and any(c % 1 for c in corners):
        raise DataError(
            f"{objects[0].place}: the numbers are fractions, as in YOLO's files, but must be "
            "pixels" + f': "{_TEXT_LINE}"' * (form == "txt")
        )
    groups: dict[int, AnnotationGroup] = defaultdict(AnnotationGroup)
    for one in objects:
        x1, y1, x2, y2 = one.corners
        if x1 > x2 or y1 > y2:
            logger.warning("%s: the box is inside out, so AnnotatedData will drop it", one.place)
        elif min(x1, y1) < 0 or x2 > width or y2 > height:
            logger.warning("%s: the box leaves the image, so AnnotatedData will cut it", one.place)
        label = _class_of(one, classes)
        group = groups[label]
        group.group_label = label
        box = group.annotation.add(instance_id=len(group.annotation)).bbox
        box.xmin, box.ymin, box.xmax, box.ymax = x1 / width, y1 / height, x2 / width, y2 / height
        box.difficult = one.is_difficult
    return list(groups.values())


def _compare_sizes(path: str, stated: tuple[float, float], size: Size) -> None:
    if stated == size:
        return
    said = f"{path}: it gives the image a width of {stated[1]:g} and a height of {stated[0]:g}"
    said += f", but that is {size[1]} wide and {size[0]} high."
    if min(stated) < 1:
        raise DataError(f"{said} Correct the size, or delete it.")
    if stated == size[::-1]:  # tools differ in whether the boxes are then turned too
        raise DataError(
            f"{said} If the boxes were drawn on the photo before its EXIF orientation turned it, "
            "remove that tag from the photo. If not, swap the two numbers."
        )
    logger.warning("%s The boxes are scaled to fit.", said)


def _class_of(one: _Object, classes: Mapping[str, int]) -> int:
    if isinstance(one.kind, int):
        if one.kind not in classes.values():
            logger.warning("%s: the label map has no class %d", one.place, one.kind)
        return one.kind
    name = unicodedata.normalize("NFC", one.kind)
    if name not in classes:
        hint = did_you_mean(name[:100], classes)
        raise DataError(f"{one.place}: the label map has no name {quoted(name)}.{hint}")
    return classes[name]


def _number(value: Any, what: str, place: str) -> float:
    if value is None:
        raise DataError(f"{place}: {what} is missing")
    try:
        number = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not abs(number) < _FARTHEST:
        raise DataError(f"{place}: {what} must be a number of pixels, not {quoted(str(value))}")
    return number


def _stated_size(height: Any, width: Any, path: str) -> tuple[float | None, float | None]:
    return (
        None if height in (None, "") else _number(height, "the height", path),
        None if width in (None, "") else _number(width, "the width", path),
    )


def _flag(value: Any, what: str, place: str) -> bool:
    """Any other value is false in SSD too."""
    text = "" if value is None else str(value).strip().lower().removesuffix(".0")
    if text not in _FLAGS:
        logger.warning("%s: %s is %s, which counts as 0", place, what, quoted(text))
    return _FLAGS.get(text, False)


def _bytes_in(path: str) -> int:
    """Return -1 for what is no plain file, and leave it to the readers to explain that."""
    return Path(path).stat().st_size if os.path.isfile(path) else -1


def _from_xml(path: str) -> _Contents:
    root = _parse_xml(path)
    if root.tag != "annotation":
        raise DataError(
            f"{path}: a VOC file is one <annotation>, but this is {quoted(root.tag)}. Export the "
            "dataset as Pascal VOC, which has a file for each image."
        )
    objects = []
    for number, element in enumerate(root.iterfind("object"), 1):
        name = element.findtext("name", "").strip()
        place = f"{path}: object {number} ({quoted(name)})"
        if not (boxes := element.findall("bndbox")):
            raise DataError(f"{place}: <bndbox> is missing")
        is_difficult = _flag(element.findtext("difficult"), "<difficult>", place)
        for box in boxes:
            corners = [_number(box.findtext(tag), f"<{tag}>", place) for tag in _CORNERS]
            objects.append(_Object(place, name, corners, is_difficult))
    if not objects and any(one.tag.lower() == "bndbox" for one in root.iter()):
        raise DataError(
            f"{path}: it has a <bndbox>, but no <object> directly in <annotation>. Tags are in "
            "lower case."
        )
    return objects, _stated_size(root.findtext("size/height"), root.findtext("size/width"), path)


def _parse_xml(path: str) -> Element:
    def refuse_definitions(name: str, system: str, public: str, has_definitions: int) -> None:
        if has_definitions:  # entities can expand without bound
            raise DataError(f"{path}: its DOCTYPE has definitions, which are not read. Delete it.")

    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.StartDoctypeDeclHandler = refuse_definitions  # type: ignore[assignment]
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.data
    contents = read_bytes(path, _WHAT, MAX_BYTES, text=True)
    contents = contents.removeprefix(BOM_UTF8).lstrip()  # nothing may precede an XML declaration
    try:
        parser.Parse(_PYTHONS_UTF8.sub(rb"\1utf-8", contents), True)
    except DataError:
        raise
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise DataError(
            f"{path}: cannot be read as XML: {error}. Is it UTF-8, and is --label_type right?"
        ) from None
    return builder.close()


def _from_json(path: str) -> _Contents:
    if _bytes_in(path) > MAX_BYTES:
        raise DataError(f"{path}: at over {MAX_BYTES:,} bytes, this is not one image's. {SPLIT}")
    text = read_text(path, _WHAT, MAX_BYTES)
    try:
        root = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise DataError(f"{path}: cannot be read as JSON: {error}") from None
    if not isinstance(root, dict) or not (root.keys() <= {"image"} or "annotation" in root):
        raise DataError(f"{path}: this is not one image's annotation. {SPLIT}")
    image, entries = root.get("image") or {}, root.get("annotation") or []
    if not isinstance(image, dict) or not isinstance(entries, list):
        raise DataError(f'{path}: "image" must be in braces, and "annotation" a list')
    objects = []
    for number, entry in enumerate(entries, 1):
        place = f"{path}: object {number}"
        box = entry.get("bbox") if isinstance(entry, dict) else None
        if not isinstance(box, list) or len(box) != 4 or "category_id" not in entry:
            raise DataError(f'{place}: it needs a "category_id" and a "bbox" [x, y, width, height]')
        x, y, width, height = (_number(value, '"bbox"', place) for value in box)
        is_crowd = _flag(entry.get("iscrowd"), '"iscrowd"', place)
        kind = entry["category_id"]
        name = kind.strip() if isinstance(kind, str) else str(kind).removesuffix(".0")
        objects.append(_Object(place, name, [x, y, x + width, y + height], is_crowd))
    return objects, _stated_size(image.get("height"), image.get("width"), path)


def _from_text(path: str) -> _Contents:
    objects = [] if _bytes_in(path) == 0 else list(_text_objects(path))
    return objects, (None, None)


def _text_objects(path: str) -> Iterator[_Object]:
    for number, line in lists.lines_of(read_text(path, _WHAT, MAX_BYTES)):
        place = f"{path}:{number}"
        # Commas part the numbers only where nothing else does: one may be a decimal mark.
        words = re.split(r"[\s;]+", line.strip(",;\t "), maxsplit=_MOST_WORDS)
        if len(words) > 5 and not re.search(r"\d", words[-5]):  # a name with spaces
            words[:-4] = [" ".join(words[:-4])]
        if len(words) != 5:
            words = [word.strip() for word in line.strip(",;\t ").split(",", maxsplit=5)]
        if len(words) != 5:
            raise DataError(f'{place}: expected "{_TEXT_LINE}", but found {quoted(line)}')
        kind, *rest = (lists.unquoted(word.rstrip(",")) for word in words)
        corners = [_number(word, name, place) for word, name in zip(rest, _CORNERS)]
        whole = re.fullmatch(r"\+?(\d{1,9})(\.0*)?", kind)
        yield _Object(place, int(whole[1]) if whole else kind, corners)


FORMS = {"xml": _from_xml, "json": _from_json, "txt": _from_text}
