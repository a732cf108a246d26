"""Finds the OpenCL devices. Nothing loads pyopencl or a driver until a device is wanted."""

from __future__ import annotations

import contextlib
import functools
import os
import signal
import sys
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import platformdirs

if TYPE_CHECKING:
    import pyopencl as cl

_SIGNALS = [
    getattr(signal, name)
    for name in ("SIGINT", "SIGHUP", "SIGTERM", "SIGUSR1", "SIGUSR2")
    if hasattr(signal, name)
]


@functools.cache
def cache_folder() -> Path:
    """Return the user's cache folder for minicaffe, or a temporary one if that is read-only."""
    folder = platformdirs.user_cache_path("minicaffe")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return Path(_temporary_folder().name)
    return folder


@functools.cache
def _temporary_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="minicaffe-", ignore_cleanup_errors=True)


@functools.cache
def opencl() -> Any:
    """Import pyopencl, after telling it of drivers that its loader would miss."""
    # Drivers or binaries.py cache kernels. PoCL lists no device if it cannot write its cache.
    os.environ.setdefault("PYOPENCL_NO_CACHE", "1")
    os.environ.setdefault("POCL_CACHE_DIR", str(cache_folder() / "pocl"))
    # Our CPU kernels are vectors already. Intel's vectoriser would take ten times as long to build.
    os.environ.setdefault("CL_CONFIG_CPU_VECTORIZER_MODE", "1")
    listed = os.environ.get("OCL_ICD_FILENAMES", "").split(os.pathsep)
    libraries = dict.fromkeys(filter(None, [*listed, *_unlisted_drivers()]))
    os.environ["OCL_ICD_FILENAMES"] = os.pathsep.join(libraries)

    import pyopencl.invoker

    _share_call_stubs(pyopencl.invoker)
    return pyopencl


def _share_call_stubs(invoker: Any) -> None:
    """pyopencl writes and compiles a stub for each kernel object, and a tape has thousands."""
    generate, stubs = invoker.generate_enqueue_and_set_args, {}

    def shared(*arguments: Any, **options: Any) -> Any:
        key = repr((arguments, options))
        if key not in stubs:
            stubs[key] = generate(*arguments, **options)
        return stubs[key]

    invoker.generate_enqueue_and_set_args = shared


def _unlisted_drivers() -> list[str]:
    """Return the drivers that come without a usable .icd file. The loader skips absent ones."""
    drivers = [str(path) for path in Path(sys.prefix).glob("lib/libintelocl.so")]
    if sys.platform == "linux" and "OCL_ICD_VENDORS" not in os.environ:
        drivers.append("libnvidia-opencl.so.1")  # containers get the library but not its file
    return drivers


@contextlib.contextmanager
def signals_shielded() -> Iterator[None]:
    """Start a driver without letting it take the program's signals.

    PoCL's threads and its linker inherit the blocked mask; else Ctrl-C would kill the linker and
    abort the process. LLVM installs handlers of its own, so Python's are put back.
    """
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS)
    try:
        yield
    finally:
        if threading.current_thread() is threading.main_thread():
            for number in _SIGNALS:
                if (handler := signal.getsignal(number)) is not None:
                    signal.signal(number, handler)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def is_cpu(device: cl.Device) -> bool:
    kinds = opencl().device_type
    return bool(device.type & kinds.CPU) and not device.type & kinds.GPU


def describe(device: cl.Device) -> str:
    platform = " ".join(device.platform.version.split()[:4])
    return f"{device.name.strip()} ({'CPU' if is_cpu(device) else 'GPU'}, {platform})"


@functools.cache
def devices() -> list[cl.Device]:
    """List every device in the order that numbers them: separate GPUs, built-in GPUs, CPUs."""
    cl = opencl()
    found = []
    with signals_shielded(), contextlib.suppress(cl.Error):  # raised when there is no driver
        for platform in cl.get_platforms():
            with contextlib.suppress(cl.Error):  # raised when a driver has no device
                found += platform.get_devices()
    unique = dict.fromkeys(found)  # a driver that is named twice lists its devices twice
    return sorted(unique, key=lambda device: (is_cpu(device), bool(device.host_unified_memory)))
