"""pycaffe's `io` module: images, preprocessing, and arrays to and from messages."""

from collections.abc import Iterable, Sequence
from typing import BinaryIO

import numpy as np
from numpy.typing import ArrayLike

from minicaffe.compat.resize import resize, resize_image
from minicaffe.compat.transformer import Transformer
from minicaffe.data.datums import StoredDatum
from minicaffe.data.images import pixels as decode_pixels
from minicaffe.errors import DataError, FileError, ShapeError, shape_text
from minicaffe.formats import blobs
from minicaffe.formats.blobs import (
    array_to_blobproto,
    array_to_datum,
    arraylist_to_blobprotovector_str,
    blobproto_to_array,
    blobprotovector_str_to_arraylist,
)
from minicaffe.formats.files import StrPath, read_bytes
from minicaffe.proto import caffe_pb2

__all__ = [
    "Transformer",
    "array_to_blobproto",
    "array_to_datum",
    "arraylist_to_blobprotovector_str",
    "blobproto_to_array",
    "blobprotovector_str_to_arraylist",
    "caffe_pb2",
    "datum_to_array",
    "load_image",
    "oversample",
    "resize",
    "resize_image",
]

_LUMINANCE = np.array([[0.2125], [0.7154], [0.0721]], np.float32)  # of red, green and blue


class UnreadableImageError(FileError, OSError):
    """Scripts catch IOError to pass over bad images."""


def load_image(filename: StrPath | BinaryIO, color: bool = True) -> np.ndarray:
    """Return an image as float32 from 0 to 1: H x W x 3 in RGB order, or H x W x 1 in grey."""
    try:
        contents = filename.read() if hasattr(filename, "read") else read_bytes(filename, "image")
        pixels = decode_pixels(contents, None)
    except FileError as error:
        raise UnreadableImageError(str(error)) from None
    except DataError as error:
        raise UnreadableImageError(f"{filename}: {error}") from None
    image = pixels.astype(np.float32)
    if pixels.dtype.kind in "iu":
        image /= np.iinfo(pixels.dtype).max
    if image.shape[2] < 3:
        return image[:, :, :1].repeat(3 if color else 1, axis=2)
    rgb = np.ascontiguousarray(image[:, :, 2::-1])
    return rgb if color else rgb @ _LUMINANCE


def datum_to_array(datum: caffe_pb2.Datum) -> np.ndarray:
    """Return a Datum's channels x height x width values, as uint8 or float64."""
    stored = StoredDatum(datum.SerializeToString())
    if stored.is_encoded() or not stored.patched:
        return blobs.datum_to_array(datum)
    values = stored.values()
    return values.astype(np.uint8 if values.dtype == np.uint8 else np.float64)


def oversample(images: Iterable[ArrayLike], crop_dims: Sequence[int]) -> np.ndarray:
    """Return ten crops of each H x W x K image: the corners and the centre, then their mirrors."""
    height, width = map(int, crop_dims)
    crops = []
    for image in map(np.asarray, images):
        if image.ndim != 3 or image.shape[0] < height or image.shape[1] < width:
            raise ShapeError(
                f"cannot crop {height} x {width} from an image of {shape_text(image.shape)}"
            )
        down, right = image.shape[0] - height, image.shape[1] - width
        corners = [(0, 0), (0, right), (down, 0), (down, right), (down // 2, right // 2)]
        five = [image[y : y + height, x : x + width] for y, x in corners]
        crops += five + [crop[:, ::-1] for crop in five]
    return np.array(crops, np.float32)
