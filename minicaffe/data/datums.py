"""Datum records, also those of a Caffe whose schema was patched to give a field another type.

Protobuf passes over such a field in silence, and keeps only the last of several values.
"""

import math
from collections import defaultdict
from operator import methodcaller
from typing import Any

import numpy as np
from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import DecodeError

from minicaffe.data import images
from minicaffe.errors import DataError, shape_text
from minicaffe.proto.caffe_pb2 import Datum

try:
    from google.protobuf.unknown_fields import UnknownFieldSet as _unknown_fields
except ImportError:  # protobuf 3.20
    _unknown_fields = methodcaller("UnknownFields")  # type: ignore[assignment, misc]

_VARINT, _FIXED64, _BYTES, _FIXED32 = 0, 1, 2, 5  # protobuf's wire types
_NAMES = {field.number: field.name for field in Datum.DESCRIPTOR.fields}
_AXES = ("channels", "height", "width")
_FLOAT_DATA = {(Datum.FLOAT_DATA_FIELD_NUMBER, wire) for wire in (_BYTES, _FIXED32)}
_PATCHED = "The record was written with a patched Datum."
_OTHER_LABELS = (
    " A database gives each image one label. For several, such as the characters of caffe_ocr's "
    "texts, store the images (N x C x H x W) and the labels (N x L) in an HDF5 file and read that "
    "with HDF5Data. To read only the images, delete the layer's second top."
)


class StoredDatum:
    """A record's image and label. A field is judged only when it is asked for."""

    def __init__(self, contents: bytes) -> None:
        try:
            self.datum = parsed = Datum.FromString(contents)
        except DecodeError:
            raise DataError("it is not a Datum") from None
        self.patched: dict[str, list[tuple[int, Any]]] = defaultdict(list)
        # A size that changes betrays dropped values; the empty message keeps them all.
        message = parsed if parsed.ByteSize() == len(contents) else Empty.FromString(contents)
        fields: Any = _unknown_fields(message)
        for field in fields:
            number, wire = field.field_number, field.wire_type
            if number in _NAMES and (number, wire) not in _FLOAT_DATA:
                self.patched[_NAMES[number]].append((wire, field.data))

    def label(self) -> float:
        if not self.patched:
            return self.datum.label
        return self._number("label", _OTHER_LABELS)

    def image(self, color: bool | None) -> np.ndarray:
        """Return C x H x W values. `color` is for encoded images."""
        datum = self.datum
        if not (self.patched or datum.encoded):  # the usual record, in as few steps as can be
            shape, pixels = (datum.channels, datum.height, datum.width), datum.data
            if min(shape) > 0 and len(pixels) == math.prod(shape):
                return np.ndarray(shape, np.uint8, pixels)
        if self.is_encoded():
            return images.decode(self._pixels(), color)
        return self.values()

    def is_encoded(self) -> bool:
        # Forks older than `encoded` put their own data in its place, beside raw pixels.
        if "encoded" not in self.patched or self.datum.HasField("encoded"):
            return self.datum.encoded
        size = np.prod([self._number(axis) for axis in _AXES])
        is_raw = not self.datum.data or len(self.datum.data) == size
        return not is_raw and bool(self._number("encoded"))

    def values(self) -> np.ndarray:
        """Return the C x H x W values of a record that is not encoded."""
        datum = self.datum
        shape = datum.channels, datum.height, datum.width
        if self.patched:
            shape = self._size("channels"), self._size("height"), self._size("width")
        if pixels := self._pixels():
            values = np.frombuffer(pixels, np.uint8)
        elif patched := [name for name in ("data", "float_data") if name in self.patched]:
            values = self._numbers(patched[-1])
        else:
            values = np.array(datum.float_data, np.float32)
        count = shape[0] * shape[1] * shape[2]
        if min(shape) < 1 or values.size != count:
            wider = values.size in (2 * count, 4 * count, 8 * count) and count > 0
            field = "data" if pixels else "float_data"
            raise DataError(
                f"its shape is {shape_text(shape)}, but it holds {values.size} values. A Datum has "
                "one byte for each value in `data`, or one float in `float_data`, or sets "
                "`encoded`." + (f" Was `{field}` patched to a wider type?" if wider else "")
            )
        return values.reshape(shape)

    def _pixels(self) -> bytes:
        if (
            "data" in self.patched
            and (count := sum(w == _BYTES for w, _ in self.patched["data"])) > 1
        ):
            raise DataError(f"`data` holds {count} images, not one. {_PATCHED}")
        return self.datum.data

    def _size(self, axis: str) -> int:
        size = self._number(axis, " SSD's AnnotatedDatum looks so too: AnnotatedData reads it.")
        if not float(size).is_integer():
            raise DataError(f"`{axis}` is {size:g}, which is no size. {_PATCHED}")
        return int(size)

    def _number(self, name: str, hint: str = "") -> float:
        if name not in self.patched:
            return getattr(self.datum, name)
        values = self._numbers(name, hint)
        if len(values) > 1:
            raise DataError(f"`{name}` holds {len(values)} numbers, not one. {_PATCHED}{hint}")
        return values.item()

    def _numbers(self, name: str, hint: str = "") -> np.ndarray:
        wires, stored = zip(*self.patched[name])
        if set(wires) not in ({_VARINT}, {_FIXED32}, {_FIXED64}):
            raise DataError(
                f"`{name}` holds text, a message or a list, of a type that is not stored. "
                f"{_PATCHED}{hint}"
            )
        width = 4 if wires[0] == _FIXED32 else 8
        bits = np.array([value % 256**width for value in stored], f"u{width}")
        integers, floats = bits.view(f"i{width}"), bits.view(f"f{width}")
        # Read as floats, integers this small would be denormal or NaN.
        limit = 2 ** (np.finfo(floats.dtype).nmant - 1)
        is_integer = wires[0] == _VARINT or ((-limit < integers) & (integers < limit)).all()
        return integers if is_integer else floats
