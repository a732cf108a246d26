"""Reads a detector's label blob, which has a row for each box of the batch."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from minicaffe.blob import Blob
from minicaffe.errors import DataError
from minicaffe.layers.base import BaseLayer

ROW = "image, class, instance, x1, y1, x2, y2, difficult"
_LARGEST_NUMBER = 2**24  # a float32 holds no larger one exactly


class Truth(NamedTuple):
    """The annotated boxes, with one entry for each in every array."""

    images: np.ndarray
    classes: np.ndarray
    corners: np.ndarray
    difficult: np.ndarray

    def only(self, chosen: np.ndarray) -> Truth:
        return Truth(*(array[chosen] for array in self))


def require_rows(layer: BaseLayer, blob: Blob, what: str, row: str) -> None:
    width = row.count(",") + 1
    fits = blob.shape[-1:] == (width,)
    layer.require_shape(fits, f"{what} of 1 x 1 x rows x {width} ({row})", blob)


def read_truth(labels: np.ndarray, background: int) -> Truth:
    rows = labels.reshape(-1, 8)
    rows = rows[rows[:, 0] != -1]  # it stands for a batch without boxes
    require_numbers(rows, "label", ROW, finite=True)
    images, classes = rows[:, :2].T.astype(np.intp)
    for image in images[classes == background][:1]:
        raise DataError(
            f"image {image} of the batch has a box of class {background}, which is the background. "
            "Give the objects other numbers in the label map, or change background_label_id."
        )
    return Truth(images, classes, rows[:, 3:7], rows[:, 7] != 0)


def require_numbers(rows: np.ndarray, what: str, row: str, finite: bool = False) -> None:
    """Refuse rows unless each starts with the numbers of an image and a class."""
    first = rows[:, :2]
    sound = ((first >= 0) & (first <= _LARGEST_NUMBER) & (first == np.floor(first))).all(axis=1)
    if finite:
        sound &= np.isfinite(rows).all(axis=1)
    if not sound.all():
        found = ", ".join(f"{value:g}" for value in rows[~sound][0])
        raise DataError(f"expected a {what} of ({row}), but found ({found})")
