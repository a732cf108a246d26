"""InfogainLoss's matrix H, from how common the classes are or from what mistakes cost."""

import os
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from minicaffe.data.labels import read_labels
from minicaffe.data.tables import read_square
from minicaffe.errors import DataError, ShapeError, UsageError, did_you_mean, shape_text
from minicaffe.formats.blobs import write_binaryproto
from minicaffe.formats.files import StrPath
from minicaffe.glog import logger

METHODS = ("inverse", "median", "effective")
MAX_WEIGHT = 4.0
MAX_CLASSES = 23_000  # a larger matrix does not fit in a binaryproto


def infogain_matrix(
    counts: ArrayLike | None = None,
    *,
    labels: ArrayLike | StrPath | None = None,
    costs: ArrayLike | StrPath | None = None,
    method: str = "inverse",
    beta: float = 0.999,
    classes: int | None = None,
    ignore_label: int | None = None,
    max_weight: float = MAX_WEIGHT,
    output: StrPath | None = None,
) -> np.ndarray:
    """Return a K x K float32 matrix for InfogainLoss, and write it to `output` if that is given.

    `counts` (the samples of each class) or `labels` (an array, or a dataset's path) gives a
    diagonal that weights rare classes up, by the "inverse" or "median" frequency, or by the
    "effective" number (1 - beta^n) / (1 - beta). `costs[true, predicted]` (an array, or a CSV or
    .npy file) gives a matrix under which the highest score goes to the cheapest prediction.

    The matrix is scaled down until no row sums to more than `max_weight`. A row's sum multiplies
    the learning rate for that class's samples, and large ones make training diverge.
    """
    if method not in METHODS:
        hint = did_you_mean(str(method), METHODS)
        raise UsageError(f'the method is one of {", ".join(METHODS)}, not "{method}".{hint}')
    if not 0 <= beta < 1 or not max_weight > 0:
        raise UsageError(f"beta must be in [0, 1) and max_weight above 0: got {beta}, {max_weight}")
    if sum(given is not None for given in (counts, labels, costs)) != 1:
        raise UsageError("give one of counts, labels and costs")
    if classes is not None and not 1 <= classes <= MAX_CLASSES:
        raise UsageError(f"classes must be from 1 to {MAX_CLASSES}, not {classes}")
    if costs is not None:
        matrix = _gains(_numbers(_read(costs, read_square, "cost matrix"), "costs"))
    else:
        if labels is None:
            sizes, chances = _checked_counts(counts), np.ones(1)
        else:
            sizes, chances = _count(_read(labels, read_labels), classes, ignore_label)
        matrix = np.diag(_weights(sizes, chances, method, beta).astype(np.float32))
    if classes not in (None, len(matrix)):
        raise ShapeError(f"classes is {classes}, but the values given are for {len(matrix)}")
    matrix *= min(1, max_weight / matrix.sum(1).max())
    if output is not None:
        write_binaryproto(output, matrix[None, None])  # older Caffes insist on four axes
    return matrix


def _read(given: Any, reader: Any, *arguments: str) -> Any:
    return reader(given, *arguments) if isinstance(given, str | os.PathLike) else given


def _numbers(given: Any, what: str) -> np.ndarray:
    try:
        values = np.asarray(given)
    except ValueError:
        raise ShapeError(f"the {what} must have rows of one length") from None
    if values.dtype.kind not in "biuf" or not values.size or not np.isfinite(values).all():
        raise DataError(f"the {what} must be an array of finite numbers")
    return values


def _checked_counts(counts: Any) -> np.ndarray:
    sizes = _numbers(counts, "counts").astype(np.float64)
    if sizes.ndim != 1 or len(sizes) > MAX_CLASSES:
        raise ShapeError(
            f"the counts must be one number for each of at most {MAX_CLASSES} classes, but are "
            f"{shape_text(sizes.shape)}"
        )
    if sizes.min() < 0 or not sizes.any():
        raise DataError("no count may be negative, and one must be above 0")
    return sizes


def _count(given: Any, classes: int | None, ignored: int | None) -> tuple[np.ndarray, np.ndarray]:
    """Return each class's count, and what its median frequency is measured against.

    For label maps that is the number of pixels in the images that show the class at all.
    """
    labels = np.atleast_1d(_numbers(given, "labels"))
    labels = labels.reshape(len(labels), -1)
    found = [label for label in np.unique(labels).tolist() if label != ignored]
    limit = classes or MAX_CLASSES
    for label in found:
        if label != int(label) or not 0 <= label < limit:
            raise DataError(
                f"labels must be integers from 0 to {limit - 1}, but one is {label:g}. "
                "ignore_label leaves one value out."
            )
    if not found:
        raise DataError("every label is ignored")
    classes = classes or int(found[-1]) + 1
    if labels.shape[1] == 1:
        samples = np.bincount(labels[labels != ignored].astype(int), minlength=classes)
        return samples.astype(np.float64), np.ones(classes)
    sizes, chances = np.zeros((2, classes))
    for image in labels:
        pixels = np.bincount(image[image != ignored].astype(int), minlength=classes)
        sizes += pixels
        chances += (pixels > 0) * pixels.sum()
    return sizes, chances


def _weights(sizes: np.ndarray, chances: ArrayLike, method: str, beta: float) -> np.ndarray:
    present = sizes > 0
    n = sizes[present]
    if method == "inverse":
        known = n.mean() / n
    elif method == "median":
        frequencies = n / np.broadcast_to(chances, sizes.shape)[present]
        known = np.median(frequencies) / frequencies
    else:
        known = 1 / (1 - beta**n)
        known /= known.mean()
    if not present.all():
        absent = np.flatnonzero(~present)
        logger.warning(
            "%d class(es) have no samples, the first being %d; they get the largest weight",
            len(absent),
            absent[0],
        )
    weights = np.full(len(sizes), known.max())
    weights[present] = known
    return weights


def _gains(costs: np.ndarray) -> np.ndarray:
    """The loss is least where p[k] is in proportion to the expected H[label, k].

    So with H as what each prediction saves against the worst of its row, the largest p belongs
    to the prediction of least expected cost. Costs of 0 and 1 give the identity.
    """
    if costs.ndim != 2 or len(costs) != costs.shape[1]:
        raise ShapeError(f"the costs must be K x K, but are {shape_text(costs.shape)}")
    costs = costs.astype(np.float64)
    for label in np.flatnonzero(costs.diagonal() > costs.min(1))[:1]:
        raise DataError(
            f"for class {label}, the right prediction costs {costs[label, label]:g} and a wrong "
            f"one only {costs[label].min():g}. Are these gains, or is a row or column misplaced?"
        )
    gains = costs.max(1, keepdims=True) - costs
    if not gains.any():
        raise DataError("every prediction costs the same, so there is nothing to learn")
    return (gains / gains.sum(1).mean()).astype(np.float32)
