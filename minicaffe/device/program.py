"""Builds .cl files and launches their kernels."""

from __future__ import annotations

import functools
import os
import re
import struct
from collections.abc import Container, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from minicaffe.device import binaries, drivers
from minicaffe.device.choice import current
from minicaffe.device.kernel_bodies import with_bodies_apart
from minicaffe.device.view import View
from minicaffe.errors import DeviceError, ShapeError
from minicaffe.resources import KERNELS

if TYPE_CHECKING:
    from minicaffe.device.runtime import Device

DEFAULT_GROUP = 64
_INCLUDE = re.compile(r'^#include "(.+)"$', re.MULTILINE)
_OWN_FILES = {path.name: path for path in KERNELS.rglob("*.cl")}
_SCALARS = {"int": np.int32, "uint": np.uint32, "float": np.float32}
_BYTES = np.dtype("V1")  # tells pyopencl to pass an argument's bytes as they are

# How an argument of `launch` reaches the kernel.
_READ, _WRITE, _SCALAR, _INTS, _FAULT, _RECORD = range(6)


class Program:
    """An OpenCL source file, built on first use. Keywords become `#define`s.

    A plain file name is one of minicaffe's own, in whichever folder of kernels_cl/; so is an
    `#include` that is not beside the file.
    `LANES` is always defined: 1 on a GPU, and 8 on a CPU. With `WIDE=True` it is 16 on a CPU that
    has AVX-512; see kernel_bodies.py for what such kernels must keep to.
    """

    def __init__(self, file: str | os.PathLike[str], **defines: object) -> None:
        self.path = Path(file) if Path(file).parent.parts else _own(file)
        self.defines = defines
        self._key = (self.path, *defines.items())
        self._kernels: dict[tuple[Device, str], _Kernel] = {}

    @functools.cache  # noqa: B019 (programs live as long as the process)
    def specialised(self, **defines: object) -> Program:
        """Return this program with more `#define`s. Each variant costs a build, so keep to few."""
        return Program(self.path, **{**self.defines, **defines})

    def lanes(self, device: Device) -> int:
        return device.lanes if self.defines.get("WIDE") else min(device.lanes, 8)

    def source(self, device: Device) -> str:
        defines = {"LANES": self.lanes(device), "ON_CPU": device.is_cpu, **self.defines}
        lines = [f"#define {name} {_literal(value)}\n" for name, value in defines.items()]
        source = "".join(lines) + _with_includes(self.path, set())
        if device.is_pocl and device.cpu_kernels and self.defines.get("WIDE"):
            return with_bodies_apart(source, avx512=device.lanes == 16 and device.has_avx512)
        return source

    def launch(
        self,
        name: str,
        items: int | Sequence[int],
        *arguments: Any,
        group: int | Sequence[int] = DEFAULT_GROUP,
        strided: Container[View | None] = (),
    ) -> None:
        """Queue kernel `name` on `items` work-items, rounded up to whole groups.

        The kernel's declaration says what each argument is:

        - A pointer takes a View or None. A `const` one is read; any other is written. If the next
          parameter is `int <name>_offset`, it receives the view's offset and takes no argument.
        - `int`, `uint` and `float` take numbers.
        - An integer vector or a struct of ints takes a tuple, such as a NamedTuple of its fields.
        - `FAULT` takes a Fault. A `const` pointer called `fault_record` takes None.

        A pointer carries no strides, so a view must be dense, unless it is among `strided`: those
        whose strides the kernel is told in other arguments.
        """
        device = current()
        kernel = self._kernels.get((device, name)) or self._kernel(device, name)
        if isinstance(items, int):
            assert isinstance(group, int)
            size = min(group, kernel.largest_group)
            sizes, group = [-(-items // size) * size], [size]
        else:
            assert not isinstance(group, int)
            sizes = [-(-count // size) * size for count, size in zip(items, group)]
        if 0 not in sizes:
            kernel.enqueue(device, tuple(sizes), tuple(group), arguments, strided)

    def largest_group(self, name: str) -> int:
        """Return the most work-items that a group of this kernel may have on the device."""
        return self._kernel(current(), name).largest_group

    def _kernel(self, device: Device, name: str) -> _Kernel:
        if self._key not in device.cache:
            device.cache[self._key] = self._build(device)
        if name not in device.cache[self._key].parameters:
            raise DeviceError(f'{self.path} has no kernel "{name}"')
        if (device, name) not in self._kernels:
            self._kernels[device, name] = _Kernel(device, device.cache[self._key], name)
        return self._kernels[device, name]

    def _build(self, device: Device) -> binaries.Built:
        device.counts["builds"] += 1
        try:
            return binaries.build(device, self.source(device))
        except device.cl.Error as error:
            if code := drivers.shortage_in(error):
                raise device.out_of_memory(code) from error
            raise DeviceError(f"{self.path} does not build on {device.name}: {error}") from error


def _own(name: str | os.PathLike[str]) -> Path:
    return _OWN_FILES.get(os.fspath(name)) or KERNELS / name


def _literal(value: object) -> str:
    return str(int(value) if isinstance(value, bool) else value).replace("\n", " ")


def _with_includes(path: Path, seen: set[Path]) -> str:
    """Paste each included file in once. Drivers disagree on `-I`, and on spaces in its paths."""
    if path in seen:
        return ""
    seen.add(path)

    def included(match: re.Match[str]) -> str:
        beside = path.parent / match[1]
        return _with_includes(beside if beside.exists() else _own(match[1]), seen)

    return _INCLUDE.sub(included, path.read_text(encoding="utf-8-sig"))


@functools.lru_cache(maxsize=4096)
def _packed_ints(values: tuple[int, ...]) -> bytes:
    try:
        return struct.pack(f"{len(values)}i", *values)
    except struct.error:
        raise ShapeError("its sizes times its strides or pads do not fit in 32 bits") from None


class _Kernel:
    """A kernel with typed arguments, which makes a launch ten times cheaper."""

    def __init__(self, device: Device, built: binaries.Built, name: str) -> None:
        cl = device.cl
        self.kernel = kernel = cl.Kernel(built.program, name)
        self.program, self.name = built.program, name
        self.largest_group: int = kernel.get_work_group_info(
            cl.kernel_work_group_info.WORK_GROUP_SIZE, device.handle
        )
        parameters = built.parameters[name]
        names = [parameter[0] for parameter in parameters]
        # For each argument of `launch`: its role, whether an offset follows, and its parameter.
        self.roles: list[tuple[int, bool, binaries.Parameter]] = []
        types: list[Any] = []
        while (i := len(types)) < len(names):
            _, type_name, is_const = parameter = parameters[i]
            if names[i] == "fault_record" and is_const:
                self.roles.append((_RECORD, False, parameter))
                types.append(None)
            elif names[i] == "fault_record":
                self.roles.append((_FAULT, False, parameter))
                types += [None, np.int32]
            elif type_name.endswith("*"):
                has_offset = names[i + 1 : i + 2] == [f"{names[i]}_offset"]
                self.roles.append((_READ if is_const else _WRITE, has_offset, parameter))
                types += [None, np.int32] if has_offset else [None]
            else:
                self.roles.append((_SCALAR if type_name in _SCALARS else _INTS, False, parameter))
                types.append(_SCALARS.get(type_name, _BYTES))
        kernel.set_scalar_arg_dtypes(types)
        self.types = types

    def enqueue(
        self,
        device: Device,
        sizes: Sequence[int],
        group: Sequence[int],
        arguments: Sequence[Any],
        strided: Container[View | None],
    ) -> None:
        values = []
        for (role, has_offset, parameter), argument in zip(self.roles, arguments, strict=True):
            if role == _SCALAR:
                values.append(argument)
            elif role == _INTS:
                values.append(_packed_ints(argument))
            elif role == _FAULT:
                values += (device.fault_record, argument.site)
                device.checks_queued += 1
            elif role == _RECORD:
                values.append(device.fault_record)
            elif argument is None:
                values += (None, 0) if has_offset else (None,)
            else:
                if not (argument in strided or argument.is_dense):
                    raise ValueError(
                        f'kernel "{self.name}" is not told the strides of "{parameter[0]}", whose '
                        f"view is not dense: shape {argument.shape}, strides {argument.strides}"
                    )
                values.append(argument.memory.buffer(device, role == _WRITE))
                if has_offset:
                    values.append(argument.offset)
                elif argument.offset:
                    raise ValueError(
                        f'kernel "{self.name}" is not told the offset of "{parameter[0]}"'
                    )
        try:
            event = self.kernel(device.queue, sizes, group, *values)
        except device.cl.Error as error:
            raise device.refusal(f"run kernel {self.name}", error) from error
        device.note_launch()
        if device.events is not None:
            device.events.append(event)
        if recording := device.recording:
            recording.launches.append(lambda: (self._bound(device, values), sizes, group))
            for (role, _, _), argument in zip(self.roles, arguments):
                if role == _FAULT:
                    recording.faults.append(argument)
                elif role in (_READ, _WRITE) and argument is not None:
                    was_written = recording.written.get(argument.memory, False)
                    recording.written[argument.memory] = was_written or role == _WRITE

    def _bound(self, device: Device, values: Sequence[Any]) -> Any:
        kernel = device.cl.Kernel(self.program, self.name)
        kernel.set_scalar_arg_dtypes(self.types)
        kernel.set_args(*values)
        return kernel
