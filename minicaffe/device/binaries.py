"""Builds programs, and keeps them on disk for Intel's CPU runtime, which has no such cache."""

from __future__ import annotations

import contextlib
import hashlib
import json
import uuid
import warnings
from typing import TYPE_CHECKING, Any, NamedTuple

from minicaffe.device import drivers

if TYPE_CHECKING:
    from minicaffe.device.runtime import Device

# Without -w, PoCL writes "3 warnings generated" straight to the user's terminal.
BUILD_OPTIONS = ["-cl-std=CL1.2", "-cl-kernel-arg-info", "-cl-denorms-are-zero", "-w"]
Parameter = tuple[str, str, bool]  # its name, its type, and whether it is const
_CHECKSUM = 32  # bytes at the start of a file. The runtime might crash on a damaged binary.


class Built(NamedTuple):
    program: Any
    parameters: dict[str, list[Parameter]]  # by kernel. A program from a binary cannot tell them.


def build(device: Device, source: str) -> Built:
    handle = device.handle
    if not (device.is_cpu and "Intel" in handle.platform.vendor):
        return _from_source(device, source)
    processor = (handle.name, handle.native_vector_width_float, handle.extensions)
    key = repr((processor, handle.driver_version, BUILD_OPTIONS, source)).encode()
    path = drivers.cache_folder() / f"kernels-{hashlib.sha256(key).hexdigest()}"
    with contextlib.suppress(OSError, device.cl.Error):
        stored = path.read_bytes()
        if stored[:_CHECKSUM] == hashlib.sha256(stored[_CHECKSUM:]).digest():
            parameters, _, binary = stored[_CHECKSUM:].partition(b"\n")
            program = device.cl.Program(device.context, [handle], [binary])
            return Built(_compiled(program), json.loads(parameters))
    built = _from_source(device, source)
    contents = json.dumps(built.parameters).encode() + b"\n" + built.program.binaries[0]
    with contextlib.suppress(OSError):  # a full disk costs only time
        temporary = path.with_suffix(f".{uuid.uuid4().hex}")
        temporary.write_bytes(hashlib.sha256(contents).digest() + contents)
        temporary.replace(path)
    return built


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
