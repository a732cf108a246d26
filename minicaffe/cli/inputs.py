"""Turns the files given to `minicaffe run` into the values of a net's inputs."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from minicaffe.cli.common import comma_list, given_shapes
from minicaffe.data.arrays import npz_names, read_npy, read_npz
from minicaffe.data.images import read_image
from minicaffe.errors import DataError, FileError, ShapeError, UsageError, did_you_mean, shape_text
from minicaffe.formats import files
from minicaffe.formats.blobs import as_float32, read_binaryproto
from minicaffe.layers.data.input import stated_shapes
from minicaffe.proto.caffe_pb2 import LayerParameter

Shape = tuple[int, ...]


def read(
    layers: Sequence[LayerParameter], flags: Namespace
) -> tuple[dict[str, np.ndarray], list[str]]:
    """Read arguments of the form [NAME=]FILE. Return each input's values, and the images' paths.

    `layers` are the net's Input layers.
    """
    shapes = {name: shape for one in layers for name, shape in zip(one.top, stated_shapes(one))}
    names = list(shapes)
    if not names:
        raise UsageError("this net has no Input layer, so it takes no files")
    shapes |= given_shapes(flags, names)
    arrays: list[tuple[str | None, np.ndarray]] = []
    images: dict[str, list[str]] = {}
    for name, path in map(_split, flags.files):
        _require_input(names, name)
        if _holds_arrays(path):
            arrays += _read_arrays(path, name)
        else:
            images.setdefault(name or names[0], []).append(path)
    if not images and (flags.mean or flags.scale != 1 or flags.channel_order != "BGR"):
        raise UsageError("--mean, --scale and --channel_order are for images, and none was given")
    arrays += [(name, _batch(paths, shapes[name], flags)) for name, paths in images.items()]

    values = _by_input(names, arrays)
    for name, array in values.items():
        shape = shapes[name]
        if array.ndim == len(shape) - 1 and (array.ndim == 3 or array.shape == shape[1:]):
            values[name] = array[None]  # one sample
    return values, [path for paths in images.values() for path in paths]


def _split(argument: str) -> tuple[str | None, str]:
    name, equals, path = argument.partition("=")
    return (name, path) if equals and not Path(argument).exists() else (None, argument)


def _require_input(names: Sequence[str], name: str | None) -> None:
    if name is not None and name not in names:
        hint = did_you_mean(name, names) or f" Its inputs are: {', '.join(names)}."
        raise UsageError(f'the net has no input "{name}".{hint}')


def _by_input(
    names: Sequence[str], arrays: Sequence[tuple[str | None, np.ndarray]]
) -> dict[str, np.ndarray]:
    """Give the arrays that have no name to the remaining inputs, in order."""
    named = {name for name, _ in arrays}
    remaining = (name for name in names if name not in named)
    values: dict[str, np.ndarray] = {}
    for name, array in arrays:
        _require_input(names, name)
        name = name or next(remaining, None)
        if name is None or name in values:
            raise UsageError(f"got more than one array for an input of: {', '.join(names)}")
        values[name] = array
    if missing := next(remaining, None):
        raise UsageError(f'the input "{missing}" got no values; add {missing}=FILE.npy')
    return values


def _holds_arrays(path: str) -> bool:
    return path.lower().endswith((".npy", ".npz"))


def _read_arrays(path: str, name: str | None) -> list[tuple[str | None, np.ndarray]]:
    """Read an .npy file's array or an .npz file's, whose keys name inputs if there are several."""
    found: dict[str | None, np.ndarray]
    if not files.read_head(path, "array file").startswith(files.ZIP_START):
        found = {name: read_npy(path, "array file")}
    elif len(keys := npz_names(path)) == 1 and (name or keys == ["arr_0"]):
        found = {name: read_npz(path, keys[0], (), "input")}
    else:
        found = {key: read_npz(path, key, (), "input") for key in ([name] if name else keys)}
    for array in found.values():
        if array.dtype.kind not in "biuf":
            raise FileError(f"{path}: expected an array of real numbers for each input")
    return [(key, as_float32(array)) for key, array in found.items()]


def _batch(paths: Sequence[str], shape: tuple[int, ...], flags: Namespace) -> np.ndarray:
    """Resize images to an input of `shape`, and return (pixel - mean) x scale for them.

    An input without a shape takes them in colour, at the first one's size.
    """
    try:
        shape = shape or (1, *read_image(paths[0], True).shape)
        _require_image_input(paths[0], shape)
        images = [read_image(path, shape[1] == 3, (shape[2], shape[3])) for path in paths]
    except DataError as error:
        raise FileError(f"{error}. Arrays must end in .npy or .npz.") from None
    batch = np.array(images, np.float32)
    if flags.channel_order == "RGB":
        batch = batch[:, ::-1]
    return (batch - _mean(flags.mean or "0", shape[1:])) * flags.scale


def _require_image_input(path: str, shape: Shape) -> None:
    if len(shape) != 4 or shape[1] not in (1, 3) or 0 in shape[2:]:
        problem = f"images need an input of N x 1 or 3 x H x W, but this one is {shape_text(shape)}"
        raise ShapeError(f"{path}: {problem}. Arrays must end in .npy or .npz.")


def _mean(given: str, shape: tuple[int, ...]) -> np.ndarray:
    """Read --mean. A mean image of another size serves with the average of each channel."""
    try:
        mean = np.array(comma_list(given), np.float32)
    except ValueError:
        is_array = _holds_arrays(given)
        mean = _read_arrays(given, "mean")[0][1] if is_array else read_binaryproto(given, "mean")
    mean = mean[0] if mean.ndim == 4 and len(mean) == 1 else mean
    if mean.shape == shape:
        return mean
    if mean.ndim not in (1, 3) or len(mean) not in (1, shape[0]):
        raise ShapeError(
            f"--mean must be a number, {shape[0]} of them, or an image of {shape[0]} x H x W, "
            f"but is {shape_text(mean.shape)}"
        )
    return mean.reshape(len(mean), -1).mean(1)[:, None, None]
