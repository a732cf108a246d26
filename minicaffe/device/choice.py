"""Decides which device runs the kernels: `set_device`, then MINICAFFE_DEVICE, then the mode."""

from __future__ import annotations

import os

from minicaffe.device import drivers, probe
from minicaffe.device.runtime import Device
from minicaffe.errors import DeviceError, UsageError
from minicaffe.glog import logger

_index: int | None = None
_prefer_cpu = False
_current: Device | None = None
_opened: dict[int, Device] = {}
_forked = False


def current() -> Device:
    """Return the device in use, choosing and opening it on the first call."""
    global _current
    if _current is None:
        if _forked:
            raise DeviceError(
                "this process was forked after its parent had started OpenCL, which does not "
                'survive a fork. Use threads, or multiprocessing.get_context("spawn").'
            )
        _current = _first_that_works(_candidates())
    return _current


def opened() -> list[Device]:
    return list(_opened.values())


def is_made() -> bool:
    """Say whether a script has chosen a device, or used one."""
    return _index is not None or _prefer_cpu or bool(_opened)


def set_device(index: int) -> None:
    """Run on the device with this number, as `minicaffe device_query` lists them."""
    global _index, _current
    if not 0 <= index < len(drivers.devices()):
        raise UsageError(f"there is no OpenCL device {index}. {_listing()}")
    _index, _current = int(index), None


def prefer(kind: str) -> None:
    """Prefer a "cpu" or a "gpu" device. If there is none of that kind, the other kind serves."""
    global _index, _prefer_cpu, _current
    _prefer_cpu, _current = kind == "cpu", None
    if _prefer_cpu and _index is not None and not drivers.is_cpu(drivers.devices()[_index]):
        _index = None


def _candidates() -> list[int]:
    devices = drivers.devices()
    if not devices:
        raise DeviceError(
            "no OpenCL device was found. Install your GPU's driver, or a CPU runtime: "
            f"apt install pocl-opencl-icd, conda install -c conda-forge pocl, or {probe.INTEL_CURE}"
        )
    if _index is not None:
        return [_index]
    indices = sorted(range(len(devices)), key=lambda i: drivers.is_cpu(devices[i]) != _prefer_cpu)
    wanted = os.environ.get("MINICAFFE_DEVICE", "").strip().lower()
    if wanted.isdecimal():
        indices = [i for i in indices if i == int(wanted)]
    elif wanted in ("cpu", "gpu"):
        indices = [i for i in indices if drivers.is_cpu(devices[i]) == (wanted == "cpu")]
    else:
        names = [f"{drivers.describe(device)} {device.platform.name}" for device in devices]
        indices = [i for i in indices if wanted in names[i].lower()]
    if not indices:
        raise DeviceError(f'MINICAFFE_DEVICE is "{wanted}", which matches no device. {_listing()}')
    return indices


def _first_that_works(indices: list[int]) -> Device:
    problems = []
    for index in indices:
        if index in _opened:
            return _opened[index]
        handle = drivers.devices()[index]
        if problem := drivers.is_cpu(handle) and probe.problem_with(index):
            problems.append(f"{drivers.describe(handle)} cannot run kernels: {problem}")
            continue
        _opened[index] = Device(handle)
        logger.info("Using OpenCL device %d: %s", index, _opened[index].name)
        return _opened[index]
    raise DeviceError("\n".join(["no OpenCL device works.", *problems]))


def _listing() -> str:
    names = [f"{i}: {drivers.describe(device)}" for i, device in enumerate(drivers.devices())]
    return f"The devices are {'; '.join(names)}." if names else "No device was found."


def _after_fork() -> None:
    global _forked, _current
    _forked = _forked or bool(drivers.devices.cache_info().currsize)
    for device in _opened.values():
        device.abandon()
    _opened.clear()
    _current = None


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
