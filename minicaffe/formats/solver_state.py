"""Solver states, binary and HDF5, as Caffe reads and writes them."""

import json
import math
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from google.protobuf.message import DecodeError

from minicaffe import optional
from minicaffe.errors import FileError, ShapeError
from minicaffe.formats import blobs, files, hdf5_strings
from minicaffe.formats.archives import check_unpacked_size, damage_reported
from minicaffe.formats.blobs import StoredBlob
from minicaffe.formats.files import StrPath
from minicaffe.proto.caffe_pb2 import SolverState

_WHAT = "solver state"
_WEIGHTS_HINT = "To start from a .caffemodel, give it as weights and not as a snapshot."


@dataclass
class Plateau:
    """What the policy of that name remembers. The first two are fields of SSD's solver state."""

    minimum_loss: float = SolverState().minimum_loss
    last_event: int = 0
    losses: list[float] = field(default_factory=list)  # of the last `average_loss` iterations


@dataclass
class State:
    iteration: int
    weights_path: str
    current_step: int
    history: list[StoredBlob]
    extra: dict[str, Any] = field(default_factory=dict)  # kept as JSON, which Caffe passes over
    plateau: Plateau = field(default_factory=Plateau)


def read_state(path: StrPath) -> State:
    """Read a solver state. The contents tell the format."""
    is_hdf5 = files.read_head(path, _WHAT).startswith(files.HDF5_START)
    state = _read_hdf5(path) if is_hdf5 else _read_binary(path)
    plateau = state.plateau
    losses = state.extra.pop("losses", []) if isinstance(state.extra, dict) else None
    are_numbers = isinstance(losses, list) and all(isinstance(one, float) for one in losses)
    counts = (state.iteration, state.current_step, plateau.last_event)
    if not (are_numbers and all(0 <= count < 2**31 for count in counts)):
        raise FileError(f"{path}: the {_WHAT} is damaged")
    plateau.losses += losses or []
    return state


def write_state(temporary: Path, state: State, hdf5: bool) -> None:
    """Write a state through to the disk, at a path from `files.atomic_path`."""
    with temporary.open("wb+") as stream:
        (_write_hdf5 if hdf5 else _write_binary)(stream, state)
        stream.flush()
        os.fsync(stream.fileno())


def stored_count(value: Any, limit: int = 2**31) -> int:
    """Check a seed or a count in a layer's state. The solver puts the file's name to the error."""
    if not isinstance(value, int) or not 0 <= value < limit:
        raise ValueError(f"expected a whole number below {limit:,}, found {value!r:.40}")
    return int(value)


def _extra_text(state: State) -> str:
    losses = state.plateau.losses
    return json.dumps({**state.extra, "losses": losses} if losses else state.extra)


def _read_binary(path: StrPath) -> State:
    try:
        message = SolverState.FromString(files.read_bytes(path, _WHAT))
        if not message.HasField("iter"):
            raise DecodeError
        history = [blobs.stored_blob(blob) for blob in message.history]
        extra = json.loads(message.minicaffe_state or "{}")
    except (DecodeError, ShapeError, ValueError, RecursionError) as error:
        raise FileError(
            f"{path}: the {_WHAT} is cut off, damaged or not a .solverstate. {_WEIGHTS_HINT}"
        ) from error
    weights_path = os.fsdecode(message.learned_net)
    plateau = Plateau(message.minimum_loss, message.iter_last_event)
    return State(message.iter, weights_path, message.current_step, history, extra, plateau)


def _write_binary(stream: BinaryIO, state: State) -> None:
    # The history comes last, so that a file cut off anywhere lacks some of it and is refused.
    head = SolverState(
        iter=state.iteration,
        current_step=state.current_step,
        minimum_loss=state.plateau.minimum_loss,
        iter_last_event=state.plateau.last_event,
        minicaffe_state=_extra_text(state),
    )
    pieces: blobs.Pieces = [head.SerializeToString()]
    pieces += blobs.framed(SolverState.LEARNED_NET_FIELD_NUMBER, [os.fsencode(state.weights_path)])
    for blob in state.history:
        pieces += blobs.framed(SolverState.HISTORY_FIELD_NUMBER, blobs.blob_pieces(blob.values))
    stream.writelines(piece if isinstance(piece, bytes) else piece.data for piece in pieces)


def _read_hdf5(path: StrPath) -> State:
    h5py = optional.require("h5py", "hdf5", "Reading an HDF5 solver state")
    problem = f"{path}: the {_WHAT} is cut-off or damaged HDF5"
    with damage_reported(problem), h5py.File(path, "r") as file:
        if "history" not in file:
            raise FileError(f"{path}: this HDF5 file is not a {_WHAT}. {_WEIGHTS_HINT}")
        arrays = [file["history"][str(index)] for index in range(len(file["history"]))]
        sizes = (4 * math.prod(array.shape) for array in arrays)
        check_unpacked_size(path, _WHAT, sizes, copies=2)  # Adam has two values for each weight
        if any(array.dtype.kind not in "fiu" for array in arrays):
            raise FileError(f"{problem}: its history is not numbers")
        plateau = Plateau()
        if "minimum_loss" in file:
            plateau.minimum_loss = float(_single(file["minimum_loss"]))
            plateau.last_event = int(_single(file["iter_last_event"]))
        return State(
            int(_single(file["iter"])),
            os.fsdecode(_single(file["learned_net"])) if "learned_net" in file else "",
            int(_single(file["current_step"])),
            [StoredBlob(blobs.as_float32(array)) for array in arrays],
            json.loads(_single(file["minicaffe_state"])) if "minicaffe_state" in file else {},
            plateau,
        )


def _single(dataset: Any) -> Any:
    if dataset.size != 1:  # known before anything is read
        raise ValueError(f"{dataset.name} must be one value")
    return hdf5_strings.dataset_string(dataset) if dataset.dtype.hasobject else dataset[...].item()


def _write_hdf5(stream: BinaryIO, state: State) -> None:
    h5py = optional.require("h5py", "hdf5", "snapshot_format: HDF5")
    with h5py.File(stream, "w") as file:
        file["iter"] = np.array([state.iteration], np.int32)
        file["current_step"] = np.array([state.current_step], np.int32)
        file["minimum_loss"] = np.array([state.plateau.minimum_loss], np.float32)
        file["iter_last_event"] = np.array([state.plateau.last_event], np.int32)
        name = os.fsencode(state.weights_path)
        file["learned_net"] = np.array(name, f"S{len(name) + 1}")  # Caffe reads up to a null
        file["minicaffe_state"] = np.bytes_(_extra_text(state))
        history = file.create_group("history")
        for index, blob in enumerate(state.history):
            history[str(index)] = blob.values
