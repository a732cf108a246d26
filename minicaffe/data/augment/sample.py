"""An image with its label or its boxes."""

from typing import NamedTuple

import numpy as np

from minicaffe.data import images
from minicaffe.data.images import Size

CORNERS = np.s_[:, 2:6]  # in a sample's boxes


class Sample(NamedTuple):
    """`boxes` has a float32 row for each object: class, instance, x1, y1, x2, y2, difficult.

    The corners are fractions of the image. The methods here move pixels alone, since which boxes
    stay is a matter of options.
    """

    image: np.ndarray  # C x H x W, in any order in memory
    label: float = 0
    boxes: np.ndarray | None = None

    def cut(self, rows: slice, columns: slice) -> "Sample":
        return Sample(self.image[:, rows, columns], self.label, self.boxes)

    def resized(self, size: Size, method: str) -> "Sample":
        return Sample(images.resize(self.image, size, method), self.label, self.boxes)

    def padded(self, margins: images.Margins, fill: np.ndarray | str) -> "Sample":
        return Sample(images.pad(self.image, margins, fill), self.label, self.boxes)
