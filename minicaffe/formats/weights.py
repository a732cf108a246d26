"""Weight files: .caffemodel of any age or fork, Caffe's HDF5 layout, and .npz."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from minicaffe import optional
from minicaffe.errors import FileError, ShapeError
from minicaffe.formats import blobs, files, hdf5_strings
from minicaffe.formats.archives import check_unpacked_size, damage_reported
from minicaffe.formats.blobs import StoredBlob
from minicaffe.formats.files import StrPath
from minicaffe.proto import weights_pb2
from minicaffe.proto.caffe_pb2 import LayerParameter, NetParameter, SolverState

__all__ = ["OMITTED", "StoredBlob", "read_weights", "write_weights"]

MAX_BLOBS = 1000  # of one layer in an HDF5 or .npz file

# Caffe leaves a shared param out of an HDF5 file for every layer but its first user. This stands
# in for it before a blob that is there; after the last such blob, the list just ends early.
OMITTED = StoredBlob(np.empty(0, np.float32))

StoredLayers = list[tuple[str, list[StoredBlob]]]
Layers = Sequence[tuple[LayerParameter, Sequence[np.ndarray]]]

_WHAT = "weights file"


def read_weights(path: StrPath) -> StoredLayers:
    """Return each layer's name and blobs, in file order. The contents tell the format."""
    head = files.read_head(path, _WHAT)
    if head.startswith(files.HDF5_START):
        return _read_hdf5(path)
    if head.startswith(files.ZIP_START):
        return _read_npz(path)
    return _read_caffemodel(path)


def write_weights(
    path: StrPath,
    net_name: str,
    layers: Layers,
    diffs: Sequence[Sequence[np.ndarray]] | None = None,
    hdf5: bool = False,
) -> None:
    """Write each layer's arrays: as HDF5 if asked, as .npz by that suffix, else as a caffemodel."""
    if hdf5:
        _write_hdf5(path, layers, diffs)
    elif files.as_path(path, _WHAT).suffix.lower() == ".npz":
        arrays = _by_key(path, [(param.name, values) for param, values in layers])
        with files.atomic_path(path) as temporary, temporary.open("wb") as stream:
            np.savez(stream, **arrays)
    else:
        _write_caffemodel(path, net_name, layers, diffs)


def _read_caffemodel(path: StrPath) -> StoredLayers:
    contents = files.read_bytes(path, _WHAT)
    try:
        net = weights_pb2.Net.FromString(contents)
    except DecodeError:
        net = weights_pb2.Net()
    if not net.layer and not net.layers:
        raise FileError(f"{path}: the {_WHAT} {_what_else(contents)}")
    del contents  # `net` has its own copy
    old_layers = [old.layer if old.HasField("layer") else old for old in net.layers]
    layers: list[Any] = [*old_layers, *net.layer]
    stored = []
    for layer in layers:
        name = layer.name.decode("utf-8", "replace")
        try:
            stored.append((name, [blobs.stored_blob(blob) for blob in layer.blobs]))
        except (DecodeError, ShapeError) as error:
            raise FileError(f'{path}: the {_WHAT} is damaged at layer "{name}": {error}') from error
    return stored


def _what_else(contents: bytes) -> str:
    """Say what a file is that holds no layers."""
    if files.is_text(contents[: files.HEAD_BYTES]):
        return "is text. If it is a prototxt, the model and weights arguments may be swapped."
    try:
        state = SolverState.FromString(contents)
        if state.HasField("iter") and state.learned_net:
            return f"is a solver state. Its weights are in {state.learned_net!r}."
        if weights_pb2.Blob.FromString(contents).data:
            return "holds one array, as a mean .binaryproto does, and no layers."
    except (DecodeError, UnicodeDecodeError):
        pass
    return (
        f"is cut off, damaged or not a .caffemodel ({len(contents):,} bytes). "
        "If it was downloaded, compare its size with the original's."
    )


def _write_caffemodel(
    path: StrPath, net_name: str, layers: Layers, diffs: Sequence[Sequence[np.ndarray]] | None
) -> None:
    pieces: blobs.Pieces = [NetParameter(name=net_name).SerializeToString()]
    for index, (param, arrays) in enumerate(layers):
        settings = LayerParameter()
        settings.CopyFrom(param)
        settings.ClearField("blobs")
        layer: blobs.Pieces = [settings.SerializePartialToString()]
        for position, array in enumerate(arrays):
            diff = diffs[index][position] if diffs else None
            layer += blobs.framed(LayerParameter.BLOBS_FIELD_NUMBER, blobs.blob_pieces(array, diff))
        pieces += blobs.framed(NetParameter.LAYER_FIELD_NUMBER, layer)
    if (size := blobs.size_of(pieces)) > files.MAX_FILE_BYTES:
        raise FileError(
            f"cannot write {path}: a .caffemodel holds at most {files.MAX_FILE_BYTES:,} bytes, "
            f"and these weights need {size:,}. Save them as HDF5 or .npz."
        )
    blobs.write_pieces(path, pieces)


# HDF5 and .npz files both keep blob N of a layer under the key "LAYER/N".


def _by_key(path: StrPath, layers: Sequence[tuple[str, Sequence[np.ndarray]]]) -> dict[str, Any]:
    for name, count in Counter(name for name, arrays in layers if len(arrays)).items():
        if count > 1:
            raise FileError(
                f'cannot write {path}: {count} layers with weights are named "{name}", and this '
                "format keeps weights by name. Rename them, or save a .caffemodel."
            )
    return {
        f"{name}/{index}": blobs.as_float32(array)
        for name, arrays in layers
        for index, array in enumerate(arrays)
    }


def _from_keys(path: StrPath, arrays: Mapping[str, Any]) -> StoredLayers:
    layers: dict[str, list[StoredBlob]] = {}
    for key in arrays:
        match = re.fullmatch(r"(?s)(.*)/([0-9]{1,9})", key)
        if not match or int(match[2]) >= MAX_BLOBS:
            raise FileError(
                f'{path}: the {_WHAT} has an array "{key}". '
                "Expected a layer's name and a blob's index, as in \"conv1/0\"."
            )
        array = arrays[key]
        if not hasattr(array, "dtype") or array.dtype.kind not in "fiu":
            raise FileError(f'{path}: "{key}" in the {_WHAT} is not an array of numbers')
        stored, index = layers.setdefault(match[1], []), int(match[2])
        stored += [OMITTED] * (index + 1 - len(stored))
        stored[index] = StoredBlob(blobs.as_float32(array))
    return list(layers.items())


def _read_npz(path: StrPath) -> StoredLayers:
    with (
        damage_reported(f"{path}: the {_WHAT} is a cut-off or damaged .npz"),
        files.as_path(path, _WHAT).open("rb") as stream,
        np.load(stream) as archive,
    ):
        check_unpacked_size(path, _WHAT, (member.file_size for member in archive.zip.infolist()))
        return _from_keys(path, archive)


def _read_hdf5(path: StrPath) -> StoredLayers:
    h5py = optional.require("h5py", "hdf5", "Reading HDF5 weights")
    datasets = {}

    def collect(key: str, item: Any) -> None:
        if isinstance(item, h5py.Dataset):
            datasets[stated_key(item).decode() if "key" in item.attrs else key] = item

    def stated_key(item: Any) -> bytes:
        if item.attrs.get_id("key").dtype.kind == "S":
            return item.attrs["key"]
        return hdf5_strings.attribute_string(item, h5py.h5o.get_info(item.id).addr, "key")

    problem = f"{path}: the {_WHAT} is cut-off or damaged HDF5"
    with damage_reported(problem), h5py.File(path, "r") as file:
        if not isinstance(file.get("data"), h5py.Group):
            kind = "a solver state" if "learned_net" in file else "other data"
            raise FileError(f'{path}: this HDF5 file holds {kind}, not a "data" group of layers')
        file["data"].visititems(collect)
        check_unpacked_size(path, _WHAT, (4 * math.prod(item.shape) for item in datasets.values()))
        return _from_keys(path, datasets)


def _write_hdf5(
    path: StrPath, layers: Layers, diffs: Sequence[Sequence[np.ndarray]] | None
) -> None:
    h5py = optional.require("h5py", "hdf5", "Writing HDF5 weights")
    names = [param.name for param, _ in layers]
    groups = {"data": [arrays for _, arrays in layers], **({"diff": list(diffs)} if diffs else {})}
    with files.atomic_path(path) as temporary, h5py.File(temporary, "w") as file:
        for group_name, arrays in groups.items():
            group = file.create_group(group_name)
            for number, (key, array) in enumerate(_by_key(path, list(zip(names, arrays))).items()):
                if _is_hdf5_path(key):
                    group[key] = array
                else:
                    # Bytes of a fixed length: HDF5 can loop for ever on a damaged heap of strings.
                    dataset = group.create_dataset(f"(renamed)/{number}", data=array)
                    dataset.attrs["key"] = np.bytes_(key.encode())


def _is_hdf5_path(key: str) -> bool:
    """Say whether HDF5 keeps `key` as it is, and apart from the blobs of every other layer."""
    first, *inner, _ = key.split("/")
    return not ({first, *inner} & {"", ".", "(renamed)"} or any(map(str.isdigit, inner)))
