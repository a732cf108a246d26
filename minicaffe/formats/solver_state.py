"""Solver states, binary and HDF5, as Caffe reads and writes them."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from google.protobuf.message import DecodeError

from minicaffe import optional
from minicaffe.errors import FileError, ShapeError
from minicaffe.formats import blobs, files
from minicaffe.formats.blobs import StoredBlob
from minicaffe.formats.files import StrPath
from minicaffe.proto.caffe_pb2 import SolverState

_WHAT = "solver state"
_WEIGHTS_HINT = "To start from a .caffemodel, give it as weights and not as a snapshot."


@dataclass
class State:
    iteration: int
    weights_path: str
    current_step: int
    history: list[StoredBlob]
    extra: dict[str, Any] = field(default_factory=dict)  # kept as JSON, which Caffe passes over


def read_state(path: StrPath) -> State:
    """Read a solver state. The contents tell the format."""
    is_hdf5 = files.read_head(path, _WHAT).startswith(files.HDF5_START)
    state = _read_hdf5(path) if is_hdf5 else _read_binary(path)
    if min(state.iteration, state.current_step) < 0 or not isinstance(state.extra, dict):
        raise FileError(f"{path}: the {_WHAT} is damaged")
    return state


def write_state(temporary: Path, state: State, hdf5: bool) -> None:
    """Write a state through to the disk, at a path from `files.atomic_path`."""
    with temporary.open("wb+") as stream:
        (_write_hdf5 if hdf5 else _write_binary)(stream, state)
        stream.flush()
        os.fsync(stream.fileno())


def _read_binary(path: StrPath) -> State:
    try:
        message = SolverState.FromString(files.read_bytes(path, _WHAT))
        if not message.HasField("iter"):
            raise DecodeError
        history = [blobs.stored_blob(blob) for blob in message.history]
        extra = json.loads(message.minicaffe_state or "{}")
    except (DecodeError, ShapeError, ValueError) as error:
        raise FileError(
            f"{path}: the {_WHAT} is cut off, damaged or not a .solverstate. {_WEIGHTS_HINT}"
        ) from error
    weights_path = os.fsdecode(message.learned_net)
    return State(message.iter, weights_path, message.current_step, history, extra)


def _write_binary(stream: BinaryIO, state: State) -> None:
    # The history comes last, so that a file cut off anywhere lacks some of it and is refused.
    head = SolverState(
        iter=state.iteration,
        current_step=state.current_step,
        minicaffe_state=json.dumps(state.extra),
    )
    pieces: blobs.Pieces = [head.SerializeToString()]
    pieces += blobs.framed(SolverState.LEARNED_NET_FIELD_NUMBER, [os.fsencode(state.weights_path)])
    for blob in state.history:
        pieces += blobs.framed(SolverState.HISTORY_FIELD_NUMBER, blobs.blob_pieces(blob.values))
    stream.writelines(piece if isinstance(piece, bytes) else piece.data for piece in pieces)


def _read_hdf5(path: StrPath) -> State:
    h5py = optional.require("h5py", "hdf5", "Reading an HDF5 solver state")
    try:
        with h5py.File(path, "r") as file:
            if "history" not in file:
                raise FileError(f"{path}: this HDF5 file is not a {_WHAT}. {_WEIGHTS_HINT}")
            arrays = [file["history"][str(index)] for index in range(len(file["history"]))]
            return State(
                int(file["iter"][...].item()),
                os.fsdecode(file["learned_net"][()]) if "learned_net" in file else "",
                int(file["current_step"][...].item()),
                [StoredBlob(blobs.as_float32(array)) for array in arrays],
                json.loads(file["minicaffe_state"][()]) if "minicaffe_state" in file else {},
            )
    except FileError:
        raise
    except (OSError, KeyError, TypeError, ValueError, RuntimeError, MemoryError) as error:
        raise FileError(f"{path}: the {_WHAT} is cut-off or damaged HDF5: {error}") from error


def _write_hdf5(stream: BinaryIO, state: State) -> None:
    h5py = optional.require("h5py", "hdf5", "snapshot_format: HDF5")
    with h5py.File(stream, "w") as file:
        file["iter"] = np.array([state.iteration], np.int32)
        file["current_step"] = np.array([state.current_step], np.int32)
        name = os.fsencode(state.weights_path)
        file["learned_net"] = np.array(name, f"S{len(name) + 1}")  # Caffe reads up to a null
        file["minicaffe_state"] = np.bytes_(json.dumps(state.extra))
        history = file.create_group("history")
        for index, blob in enumerate(state.history):
            history[str(index)] = blob.values
