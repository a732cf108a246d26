"""pycaffe's `io` module: images, preprocessing, and arrays to and from messages."""

from collections.abc import Iterable, Sequence
from typing import BinaryIO

import numpy as np
from numpy.typing import ArrayLike

from minicaffe.compat.resize import resize_image
from minicaffe.compat.transformer import Transformer
from minicaffe.data.images import opencv
from minicaffe.errors import FileError, ShapeError, shape_text
from minicaffe.formats.blobs import (
    array_to_blobproto,
    array_to_datum,
    arraylist_to_blobprotovector_str,
    blobproto_to_array,
    blobprotovector_str_to_arraylist,
    datum_to_array,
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
    "resize_image",
]

_LUMINANCE = np.array([[0.2125], [0.7154], [0.0721]], np.float32)  # of red, green and blue


class UnreadableImageError(FileError, OSError):
    """Scripts catch IOError to pass over bad images."""


def load_image(filename: StrPath | BinaryIO, color: bool = True) -> np.ndarray:
    """Return an image as float32 from 0 to 1: H x W x 3 in RGB order, or H x W x 1 in grey."""
    cv2 = opencv()
    try:
        contents = filename.read() if hasattr(filename, "read") else read_bytes(filename, "image")
        pixels = cv2.imdecode(np.frombuffer(contents, np.uint8), cv2.IMREAD_UNCHANGED)
    except FileError as error:
        raise UnreadableImageError(str(error)) from None
    except cv2.error:
        pixels = None
    if pixels is None:
        cause = "the image is damaged, or in a format that OpenCV cannot read"
        raise UnreadableImageError(f"{filename}: {cause}")
    image = np.atleast_3d(pixels).astype(np.float32)
    if pixels.dtype.kind in "iu":
        image /= np.iinfo(pixels.dtype).max
    if image.shape[2] < 3:
        return image[:, :, :1].repeat(3 if color else 1, axis=2)
    rgb = np.ascontiguousarray(image[:, :, 2::-1])
    return rgb if color else rgb @ _LUMINANCE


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
