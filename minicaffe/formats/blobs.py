"""Arrays to and from BlobProto and Datum messages, with no Python loop over their values."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from google.protobuf.message import DecodeError
from numpy.typing import ArrayLike

from minicaffe.errors import DataError, FileError, ShapeError, shape_text
from minicaffe.formats.files import HEAD_BYTES, NPY_START, StrPath, atomic_path, is_text, read_bytes
from minicaffe.proto import weights_pb2
from minicaffe.proto.caffe_pb2 import BlobProto, BlobProtoVector, BlobShape, Datum

MAX_AXES = 32

_LEGACY_AXES = ("num", "channels", "height", "width")
_RAW_TYPES = {0: "<f8", 1: "<f4", 2: "<f2"}

# A serialised message in pieces, so that large arrays are written without being copied.
Pieces = list[bytes | np.ndarray]


@dataclass(frozen=True)
class StoredBlob:
    """One array from a file."""

    values: np.ndarray  # float32, in the stored shape; it may be read-only
    legacy: bool = False  # the shape was stored as num, channels, height and width

    def fits(self, shape: Sequence[int]) -> bool:
        """Say whether these are values for `shape`. A legacy 1 x 1 x 3 x 4 fits 3 x 4."""
        padding = (1,) * (4 - len(shape)) if self.legacy else ()
        return self.values.shape == (*padding, *shape)

    def as_vector(self, shape: Sequence[int]) -> "StoredBlob":
        """Return these values in `shape` if they are as many, and lie along one axis."""
        is_vector = self.values.size == math.prod(shape) == max(self.values.shape, default=1)
        return StoredBlob(self.values.reshape(shape)) if is_vector else self


def stored_blob(blob: weights_pb2.Blob | BlobProto) -> StoredBlob:
    """Return a message's data. Raises ShapeError if there is not one value for each element."""
    return StoredBlob(as_float32(_values(blob)), _is_legacy(blob))


def as_float32(array: ArrayLike) -> np.ndarray:
    """Return `array` as C-ordered float32, itself if it is that already."""
    with np.errstate(over="ignore", invalid="ignore"):
        return np.asarray(array, "<f4", order="C")


def blobproto_to_array(blob: BlobProto, return_diff: bool = False) -> np.ndarray:
    """Return a BlobProto's data, or its diff, as a float64 array."""
    return _values(blob, "diff" if return_diff else "data").astype(np.float64)


def array_to_blobproto(arr: ArrayLike, diff: ArrayLike | None = None) -> BlobProto:
    """Return a BlobProto that holds `arr`, and `diff` if it is given."""
    return BlobProto.FromString(b"".join(map(_as_bytes, blob_pieces(arr, diff))))


def arraylist_to_blobprotovector_str(arraylist: Iterable[ArrayLike]) -> bytes:
    """Return a serialised BlobProtoVector of the arrays."""
    return BlobProtoVector(blobs=map(array_to_blobproto, arraylist)).SerializeToString()


def blobprotovector_str_to_arraylist(str: bytes) -> list[np.ndarray]:
    """Return the arrays of a serialised BlobProtoVector."""
    try:
        vector = BlobProtoVector.FromString(str)
    except DecodeError as error:
        raise DataError("these bytes are not a serialised BlobProtoVector") from error
    return [blobproto_to_array(blob) for blob in vector.blobs]


def array_to_datum(arr: ArrayLike, label: int | None = None) -> Datum:
    """Return a Datum of a channels x height x width array: bytes if it is uint8, else floats."""
    array = np.asarray(arr)
    if array.ndim != 3:
        raise ShapeError(
            f"a Datum holds channels x height x width values, got {shape_text(array.shape)}"
        )
    datum = Datum()
    datum.channels, datum.height, datum.width = array.shape
    if array.dtype == np.uint8:
        datum.data = array.tobytes()
    else:
        floats = framed(Datum.FLOAT_DATA_FIELD_NUMBER, [as_float32(array)])
        datum.MergeFromString(b"".join(map(_as_bytes, floats)))
    if label is not None:
        datum.label = int(label)
    return datum


def datum_to_array(datum: Datum) -> np.ndarray:
    """Return a Datum's channels x height x width values, as uint8 or float64."""
    if datum.encoded:
        raise DataError("this Datum holds an encoded image; decode its data with an image library")
    if pixels := datum.data:
        values = np.frombuffer(pixels, np.uint8).copy()
    else:
        values = np.array(datum.float_data, np.float64)
    return _shaped(values, (datum.channels, datum.height, datum.width))


def read_binaryproto(path: StrPath, what: str) -> np.ndarray:
    """Return the float32 array in a file of one BlobProto. `what` names the file in errors."""
    contents = read_bytes(path, what)
    try:
        return stored_blob(weights_pb2.Blob.FromString(contents)).values.copy()
    except (DecodeError, ShapeError) as error:
        if contents.startswith(NPY_START):
            cause = "a .npy file. Convert it with minicaffe.io.array_to_blobproto"
        elif is_text(contents[:HEAD_BYTES]):
            cause = "text"
        else:
            cause = "cut off, damaged or of another kind"
            cause += f": {error}" if isinstance(error, ShapeError) else ""
        raise FileError(f"{path}: the {what} must be a .binaryproto, but it is {cause}") from error


def write_binaryproto(path: StrPath, array: ArrayLike) -> None:
    """Write one BlobProto. Four axes also go in num, channels, height and width, for scripts."""
    legacy = dict(zip(_LEGACY_AXES, np.shape(array))) if np.ndim(array) == 4 else {}
    write_pieces(path, [weights_pb2.Blob(**legacy).SerializeToString(), *blob_pieces(array)])


def blob_pieces(data: ArrayLike, diff: ArrayLike | None = None) -> Pieces:
    """Return a serialised BlobProto."""
    values = as_float32(data)
    pieces: Pieces = [BlobProto(shape=BlobShape(dim=values.shape)).SerializeToString()]
    pieces += framed(BlobProto.DATA_FIELD_NUMBER, [values])
    if diff is not None:
        pieces += framed(BlobProto.DIFF_FIELD_NUMBER, [as_float32(diff)])
    return pieces


def framed(field_number: int, pieces: Pieces) -> Pieces:
    """Return `pieces` as one length-delimited field. Serialised fields concatenate."""
    return [_varint(field_number << 3 | 2) + _varint(size_of(pieces)), *pieces]


def size_of(pieces: Pieces) -> int:
    return sum(len(piece) if isinstance(piece, bytes) else piece.nbytes for piece in pieces)


def write_pieces(path: StrPath, pieces: Pieces) -> None:
    with atomic_path(path) as temporary, temporary.open("wb") as stream:
        for piece in pieces:
            stream.write(piece if isinstance(piece, bytes) else piece.data)


def _as_bytes(piece: bytes | np.ndarray) -> bytes:
    return piece if isinstance(piece, bytes) else piece.tobytes()


def _varint(number: int) -> bytes:
    low_bits = bytearray()
    while number > 0x7F:
        low_bits.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*low_bits, number])


def _is_legacy(blob: weights_pb2.Blob | BlobProto) -> bool:
    return any(blob.HasField(axis) for axis in _LEGACY_AXES)


def _values(blob: weights_pb2.Blob | BlobProto, field: str = "data") -> np.ndarray:
    if _is_legacy(blob):
        shape = tuple(getattr(blob, axis) for axis in _LEGACY_AXES)
    else:
        shape = tuple(blob.shape.dim)
    if not isinstance(blob, weights_pb2.Blob):
        return _shaped(_packed(weights_pb2.Blob.FromString(blob.SerializeToString()), field), shape)
    values = _packed(blob, field)
    if values.size != math.prod(shape):
        # Floats stored one by one are invisible as bytes. BlobProto reads them and packs them.
        return _values(BlobProto.FromString(blob.SerializeToString()), field)
    return _shaped(values, shape)


def _packed(blob: weights_pb2.Blob, field: str) -> np.ndarray:
    if doubles := getattr(blob, f"double_{field}"):
        stored, dtype = b"".join(doubles), "<f8"
    elif field == "data" and blob.HasField("raw_data") and blob.raw_data_type in _RAW_TYPES:
        stored, dtype = blob.raw_data, _RAW_TYPES[blob.raw_data_type]
    else:
        stored, dtype = b"".join(getattr(blob, field)), "<f4"
    return np.frombuffer(stored, dtype, len(stored) // np.dtype(dtype).itemsize)


def _shaped(values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    if len(shape) > MAX_AXES:
        raise ShapeError(f"the shape has {len(shape)} axes, and the limit is {MAX_AXES}")
    if min(shape, default=0) < 0 or math.prod(filter(None, shape)) >= 2**31:
        raise ShapeError(f"{shape_text(shape)} is not a possible shape")
    if values.size != math.prod(shape):
        raise ShapeError(f"the shape is {shape_text(shape)}, but there are {values.size} values")
    return values.reshape(shape)
