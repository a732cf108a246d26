"""Finds the OpenCL devices. Nothing loads pyopencl or a driver until a device is wanted."""

from __future__ import annotations

import contextlib
import functools
import os
import signal
import site
import sys
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import platformdirs

from minicaffe.device import cards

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
    drivers = _intels_runtime()
    if sys.platform == "linux" and "OCL_ICD_VENDORS" not in os.environ:
        drivers.append("libnvidia-opencl.so.1")  # containers get the library but not its file
    return drivers


def _intels_runtime() -> list[str]:
    """Find the library where pip puts it, which registers it nowhere, and let it find its parts."""
    on_windows = sys.platform == "win32"
    name = "Library/bin/intelocl64.dll" if on_windows else "lib/libintelocl.so"
    for prefix in (sys.prefix, site.ENABLE_USER_SITE and site.USER_BASE):
        if prefix and os.access(library := Path(prefix, name), os.R_OK):
            if on_windows:
                folder, path = str(library.parent), os.environ.get("PATH", "").split(os.pathsep)
                os.environ.setdefault("CL_CONFIG_TBB_DLL_PATH", folder)
                os.environ["PATH"] = os.pathsep.join(dict.fromkeys([*path, folder]))
            return [str(library)]
    return []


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
    """List the fit devices in the order that numbers them: separate GPUs, built-in GPUs, CPUs.

    A card that several drivers list stands once.
    """
    fit = [card[0] for card in _cards()]
    return sorted(fit, key=lambda device: (is_cpu(device), bool(device.host_unified_memory)))


def listings(device: cl.Device) -> list[cl.Device]:
    """Return one of `devices`, and then the same card as other drivers list it."""
    return next(card for card in _cards() if card[0] == device)


def unfit() -> dict[cl.Device, str]:
    """Return the devices that get no number, each with the reason."""
    return {device: reason for device, reason in _found().items() if reason}


def _cards() -> list[list[cl.Device]]:
    fit = [device for device, reason in _found().items() if not reason]
    cpus = [[device] for device in fit if is_cpu(device)]
    return cards.grouped(device for device in fit if not is_cpu(device)) + cpus


@functools.cache
def _found() -> dict[cl.Device, str | None]:
    cl = opencl()
    found: dict[Any, str | None] = {}  # a driver named twice lists its devices twice
    with signals_shielded(), contextlib.suppress(cl.Error):  # raised when there is no driver
        for platform in cl.get_platforms():
            with contextlib.suppress(cl.Error):  # raised when a driver has no device
                found |= {device: cards.why_unfit(device) for device in platform.get_devices()}
    return found


def shortage_in(error: BaseException) -> str | None:
    """Return the name of the status by which a driver said that it has no room, if it did."""
    cl = opencl()
    if not isinstance(error, cl.Error):
        return None
    # A wait does not say why its event failed. For a valid launch or copy there is no other cause.
    names = (
        "MEM_OBJECT_ALLOCATION_FAILURE",
        "OUT_OF_RESOURCES",
        "OUT_OF_HOST_MEMORY",
        "EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST",
    )
    code = getattr(error, "code", None)  # an error that pyopencl made from a message has none
    return next((name for name in names if getattr(cl.status_code, name) == code), None)
