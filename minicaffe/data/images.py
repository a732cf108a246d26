"""Image files to arrays, through OpenCV, whose decoding and resizing Caffe's numbers rest on."""

from types import ModuleType

import numpy as np

from minicaffe import optional
from minicaffe.data import image_repairs
from minicaffe.errors import DataError, shape_text
from minicaffe.formats.files import StrPath, read_bytes

Shape = tuple[int, ...]
Size = tuple[int, int]  # height, width
Margins = tuple[tuple[int, int], tuple[int, int]]  # above and below, left and right


def opencv() -> ModuleType:
    return optional.require("cv2", "images", "Decoding images")


def _imdecode(contents: bytes, color: bool | None = None) -> np.ndarray | None:
    cv2 = opencv()
    mode = {True: cv2.IMREAD_COLOR, False: cv2.IMREAD_GRAYSCALE, None: cv2.IMREAD_UNCHANGED}[color]
    try:
        return cv2.imdecode(np.frombuffer(contents, np.uint8), mode)
    except cv2.error:
        return None


def repaired(contents: bytes) -> bytes:
    """Return an image file in a form from which any OpenCV gets the pixels that we get."""
    return image_repairs.repaired(contents, _imdecode)


def pixels(contents: bytes, color: bool | None) -> np.ndarray:
    """Return H x W x C values: BGR or grey bytes or, if `color` is None, what the file has."""
    image = _imdecode(repaired(contents), color)
    if image is None:
        raise DataError("the image is damaged, or in a format that OpenCV does not read")
    image_repairs.require_sound(contents, image, _imdecode)
    return np.atleast_3d(image)


def decode(contents: bytes, color: bool | None) -> np.ndarray:
    """Return those values as C x H x W bytes."""
    image = pixels(contents, color)
    if image.dtype != np.uint8:
        raise DataError(
            f"the image holds {image.dtype} values; force_color or force_gray makes them bytes"
        )
    return _channels_first(image)


def read_image(path: StrPath, color: bool, size: Size | None = None) -> np.ndarray:
    contents = read_bytes(path, "image")
    try:
        image = decode(contents, color)
    except DataError as error:
        raise DataError(f"{path}: {error}") from None
    return resize(image, size) if size else image


def resize(image: np.ndarray, size: Size, method: str = "LINEAR") -> np.ndarray:
    """`method` is OpenCV's name for it, less "INTER_"."""
    cv2 = opencv()
    if image.dtype != np.uint8:
        image = image.astype(np.float32, copy=False)
    code = getattr(cv2, f"INTER_{method}")
    try:
        return _channels_first(cv2.resize(image.transpose(1, 2, 0), size[::-1], interpolation=code))
    except cv2.error:
        raise DataError(f"OpenCV cannot resize an image to {shape_text(size)}") from None


def pad(image: np.ndarray, margins: Margins, fill: np.ndarray | str) -> np.ndarray:
    """`fill` is a value, one for each channel, or a mode of NumPy's `pad`."""
    (above, below), (left, right) = margins
    if not (above or below or left or right):
        return image
    if isinstance(fill, str):
        return np.pad(image, ((0, 0), *margins), fill)  # type: ignore[call-overload]
    channels, height, width = image.shape
    row = np.empty((left + width + right, channels), image.dtype)
    row[:] = np.rint(fill).clip(0, 255) if image.dtype == np.uint8 else fill
    canvas = np.empty((above + height + below, *row.shape), image.dtype)
    canvas[:] = row  # far faster than pixel by pixel
    canvas[above : above + height, left : left + width] = image.transpose(1, 2, 0)
    return _channels_first(canvas)


def encode(image: np.ndarray, suffix: str) -> bytes:
    """Return the contents of an image file of the format that a suffix such as ".png" names."""
    cv2 = opencv()
    try:
        written, contents = cv2.imencode(suffix, image.transpose(1, 2, 0))
    except cv2.error:
        written = False
    if not written:
        raise DataError(f'OpenCV cannot write this image as "{suffix}"')
    return contents.tobytes()


def _channels_first(image: np.ndarray) -> np.ndarray:
    return np.atleast_3d(image).transpose(2, 0, 1)
