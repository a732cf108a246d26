"""An image with what is known about it, and the changes that keep the two in step."""

from typing import NamedTuple

import numpy as np

from minicaffe.data import images
from minicaffe.data.images import Size

CORNERS = np.s_[:, 2:6]  # in a sample's boxes
UNLABELLED = 255  # in a mask, where there is no image


class Sample(NamedTuple):
    """`boxes` has a float32 row for each object: class, instance, x1, y1, x2, y2, difficult.

    The corners are fractions of the image. The methods here move pixels alone, since which boxes
    stay is a matter of options.
    """

    image: np.ndarray  # C x H x W, in any order in memory
    label: float = 0
    boxes: np.ndarray | None = None
    mask: np.ndarray | None = None  # 1 x H x W, with a class for each pixel

    def cut(self, rows: slice, columns: slice) -> "Sample":
        mask = None if self.mask is None else self.mask[:, rows, columns]
        return Sample(self.image[:, rows, columns], self.label, self.boxes, mask)

    def resized(self, size: Size, method: str) -> "Sample":
        mask = None if self.mask is None else images.resize(self.mask, size, "NEAREST")
        return Sample(images.resize(self.image, size, method), self.label, self.boxes, mask)

    def padded(self, margins: images.Margins, fill: np.ndarray | str) -> "Sample":
        mask = None if self.mask is None else images.pad(self.mask, margins, np.array(UNLABELLED))
        return Sample(images.pad(self.image, margins, fill), self.label, self.boxes, mask)
