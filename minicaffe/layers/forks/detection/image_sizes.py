"""SSD's list of the test images' sizes, and boxes in those images' pixels."""

import re
from typing import NamedTuple

import numpy as np

from minicaffe.data import lists
from minicaffe.errors import DataError, DefinitionError, printable
from minicaffe.proto.annotations_pb2 import ResizeParameter

_SIZE = r"""[\s,;]{1,64}["']?0{0,8}([1-9]\d{0,8})(?:\.0{0,18})?["']?"""
_LINE = re.compile(rf"(.*[^\s,;]){_SIZE}{_SIZE}")


class Image(NamedTuple):
    name: str
    height: int
    width: int


def read_image_sizes(path: str) -> list[Image]:
    """Read a name_size_file, which has lines of `name height width`."""
    images = []
    for number, line in lists.read_lines(path, "name_size_file"):
        if not (match := _LINE.fullmatch(line.rstrip(",;\t "))):
            raise DataError(
                f"{path}:{number}: expected an image's name, height and width, but found "
                f'"{printable(line[:200])}"'
            )
        images.append(Image(lists.unquoted(match[1]), int(match[2]), int(match[3])))
    return images


def check_resize(resize: ResizeParameter) -> None:
    """Refuse settings that `in_pixels` cannot undo."""
    if resize.resize_mode == resize.FIT_LARGE_SIZE_AND_PAD and not (resize.height and resize.width):
        raise DefinitionError("resize_param needs a height and a width above 0")


def in_pixels(boxes: np.ndarray, image: Image, resize: ResizeParameter) -> np.ndarray:
    """Take boxes from a net's input, which `resize` made, back to the image, and clamp them."""
    size = np.array([image.width, image.height] * 2, np.float32)
    if resize.resize_mode == resize.FIT_SMALL_SIZE and resize.height_scale and resize.width_scale:
        return (boxes * np.array([resize.width_scale, resize.height_scale] * 2, np.float32)).clip(
            0, size
        )
    if resize.resize_mode == resize.FIT_LARGE_SIZE_AND_PAD:
        shares = size / np.array([resize.width, resize.height] * 2, np.float32)
        shares /= shares.max()  # of each side, which the image fills
        boxes = (boxes - (1 - shares) / 2) / shares
    return boxes.clip(0, 1) * size
