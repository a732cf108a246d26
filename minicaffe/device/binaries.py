"""Builds programs, and keeps them on disk for the drivers that cannot be trusted to."""

from __future__ import annotations

import contextlib
import hashlib
import json
import uuid
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from minicaffe.device import drivers

if TYPE_CHECKING:
    from minicaffe.device.runtime import Device

# Without -w, PoCL writes "3 warnings generated" straight to the user's terminal.
BUILD_OPTIONS = ["-cl-std=CL1.2", "-cl-kernel-arg-info", "-cl-denorms-are-zero", "-w"]
Parameter = tuple[str, str, bool]  # its name, its type, and whether it is const
_CHECKSUM = 32  # bytes at the start of a file. The runtime might crash on a damaged binary.
# These keep what they compile, and asking PoCL for a binary would double its time. Oclgrind needs
# the source for its reports.
_LEFT_ALONE = ("Portable Computing Language", "NVIDIA CUDA", "Apple", "rusticl", "Oclgrind")


class Built(NamedTuple):
    program: Any
    parameters: dict[str, list[Parameter]]  # by kernel. A program from a binary cannot tell them.


def build(device: Device, source: str) -> Built:
    handle = device.handle
    if device.is_pocl or handle.platform.name in _LEFT_ALONE:
        return _from_source(device, source)
    processor = (handle.name, handle.version, handle.native_vector_width_float, handle.extensions)
    driver = (handle.platform.name, handle.platform.version, handle.driver_version)
    key = repr((processor, driver, BUILD_OPTIONS, source)).encode()
    path = drivers.cache_folder() / f"kernels-{hashlib.sha256(key).hexdigest()}"
    with contextlib.suppress(OSError, device.cl.Error):
        stored = path.read_bytes()
        if stored[:_CHECKSUM] == _checksum(path, stored[_CHECKSUM:]):
            parameters, _, binary = stored[_CHECKSUM:].partition(b"\n")
            program = device.cl.Program(device.context, [handle], [binary])
            return Built(_compiled(program), json.loads(parameters))
    built = _from_source(device, source)
    with contextlib.suppress(OSError, device.cl.Error):  # a full disk costs only time
        if binary := built.program.binaries[0]:
            _store(path, json.dumps(built.parameters).encode() + b"\n" + binary)
    return built


def _checksum(path: Path, contents: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + contents).digest()


def _store(path: Path, contents: bytes) -> None:
    """Other processes see the whole file or none."""
    temporary = path.with_suffix(f".{uuid.uuid4().hex}")
    try:
        temporary.write_bytes(_checksum(path, contents) + contents)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def _from_source(device: Device, source: str) -> Built:
    program = _compiled(device.cl.Program(device.context, source))
    info, const = device.cl.kernel_arg_info, device.cl.kernel_arg_type_qualifier.CONST
    parameters = {
        kernel.function_name: [
            (
                kernel.get_arg_info(index, info.NAME),
                kernel.get_arg_info(index, info.TYPE_NAME).rstrip("\0"),
                bool(kernel.get_arg_info(index, info.TYPE_QUALIFIER) & const),
            )
            for index in range(kernel.num_args)
        ]
        for kernel in program.all_kernels()
    }
    return Built(program, parameters)


def _compiled(program: Any) -> Any:
    with warnings.catch_warnings():  # some drivers have a remark on every build
        warnings.simplefilter("ignore", drivers.opencl().CompilerWarning)
        return program.build(BUILD_OPTIONS, cache_dir=False)
