"""Writes a net as a PyTorch program, with its weights beside it."""

import hashlib
import io
import sys
from pathlib import Path
from typing import Any

from minicaffe import optional
from minicaffe.convert.torch.source import WEIGHTS_SUFFIX, is_as_exported, source
from minicaffe.convert.torch.verify import largest_difference
from minicaffe.convert.torch.walk import Program
from minicaffe.device import public_call
from minicaffe.errors import FileError, UsageError
from minicaffe.formats import files
from minicaffe.formats.files import StrPath
from minicaffe.net.net import Net


def export_torch(net: Net, path: StrPath, *, verify: bool = False) -> float | None:
    """Write a net as a PyTorch module to `path`, NAME.py, and its weights to NAME.pt.

    With `verify`, minicaffe and PyTorch run forward and backward on the inputs that the net holds,
    and the largest relative difference is returned. If that is more than rounding explains, the
    error names the layer, and nothing is written.
    """
    path = _checked(path)
    weights_path = path.with_suffix(WEIGHTS_SUFFIX)
    torch = optional.require("torch", "torch", "Exporting to PyTorch")
    with public_call():
        net.loader.require_filled()
        net.reshape()
        program = Program(net.engine.wiring, dir(torch.nn.Module()))
    weights = _serialised(torch, program)
    checksum = hashlib.sha256(weights).hexdigest()
    layers = [node.layer for node in net.engine.nodes]
    training = any(layer.training for layer in layers if layer.definition.inherits_phase)
    text = source(program, net.name, checksum, training)
    if verify and "\nimport torchvision\n" in text:
        optional.require("torchvision", "torch", "Verifying this export")

    with files.atomic_path(path) as new_program, files.atomic_path(weights_path) as new_weights:
        _require_replaceable(weights_path, checksum, path)
        new_program.write_text(text, encoding="utf-8")
        new_weights.write_bytes(weights)
        return largest_difference(torch, program, text, new_weights) if verify else None


def _checked(given: StrPath) -> Path:
    path = files.as_path(given, "file to write")
    if path.suffix.lower() != ".py":
        raise UsageError(f"cannot write {path}: the name of a program must end in .py")
    if path.stem in ("torch", "torchvision", "numpy", *sys.stdlib_module_names):
        raise UsageError(f'cannot write {path}: it would hide the module "{path.stem}" from itself')
    return path


def _serialised(torch: Any, program: Program) -> memoryview:
    state = program.members.state
    tensors = {id(array): torch.from_numpy(array) for array in state.values()}  # shared ones once
    stream = io.BytesIO()
    torch.save({key: tensors[id(array)] for key, array in state.items()}, stream)
    return stream.getbuffer()


def _require_replaceable(weights: Path, checksum: str, program: Path) -> None:
    """People edit the program and train the weights, and that work must not be lost."""
    earlier = program.read_text(encoding="utf-8", errors="replace") if program.exists() else ""
    if earlier and not is_as_exported(earlier):
        raise FileError(
            f"cannot write {program}: that file is not from an earlier export, or has changed "
            "since. Move it, or give the output another name."
        )
    if not weights.exists():
        return
    found = hashlib.sha256()
    with weights.open("rb") as stream:
        while block := stream.read(2**20):
            found.update(block)
    if found.hexdigest() not in checksum + earlier:
        raise FileError(
            f"cannot write the weights to {weights}: that file is not from an earlier export to "
            f"{program}, or has changed since. Move it, or give the output another name."
        )
