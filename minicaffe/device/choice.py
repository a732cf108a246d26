"""Decides which device runs the kernels: `set_device`, then MINICAFFE_DEVICE, then the mode."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from minicaffe.device import drivers, probe
from minicaffe.device.runtime import Device
from minicaffe.errors import DeviceError, UsageError
from minicaffe.glog import logger

if TYPE_CHECKING:
    import pyopencl as cl

_index: int | None = None
_prefer_cpu = False
_current: Device | None = None
_opened: dict[cl.Device, Device] = {}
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


def _candidates() -> dict[cl.Device, int]:
    """Return the devices that may serve, best first, each with its number."""
    devices = drivers.devices()
    if not devices:
        advice = (
            "no OpenCL device was found. Install your GPU's driver, or a CPU runtime: "
            f"apt install pocl-opencl-icd, conda install -c conda-forge pocl, or {probe.INTEL_CURE}"
        )
        raise DeviceError("\n".join([advice, *_complaints(drivers.unfit())]))
    indices = sorted(range(len(devices)), key=lambda i: drivers.is_cpu(devices[i]) != _prefer_cpu)
    wanted = _wanted()
    numbers = {handle: i for i in indices for handle in drivers.listings(devices[i])}
    matches = {handle: i for handle, i in numbers.items() if _matches(wanted, handle, i)}
    if not matches:
        fault = "matches no device that works" if drivers.unfit() else "matches no device"
        raise DeviceError(f'MINICAFFE_DEVICE is "{wanted}", which {fault}. {_listing()}')
    return matches


def _wanted() -> str:
    if _index is not None:
        return str(_index)
    return os.environ.get("MINICAFFE_DEVICE", "").strip().lower()


def _matches(wanted: str, handle: cl.Device, index: int) -> bool:
    if wanted.isdecimal():
        return index == int(wanted)
    if wanted in ("cpu", "gpu"):
        return drivers.is_cpu(handle) == (wanted == "cpu")
    return wanted in f"{drivers.describe(handle)} {handle.platform.name}".lower()


def _first_that_works(candidates: dict[cl.Device, int]) -> Device:
    # What failed before costs no second trial, unless nothing else that was asked for works.
    earlier = {handle: probe.earlier_problem_with(handle) for handle in candidates}
    problems = {
        handle: f"{problem}. To try it again, run once with MINICAFFE_DEVICE={candidates[handle]}"
        for handle, problem in earlier.items()
        if problem
    }
    for handle in sorted(candidates, key=lambda handle: handle in problems):
        if handle in _opened:
            return _opened[handle]
        if problem := probe.problem_with(handle):
            problems[handle] = problem
            continue
        _opened[handle] = Device(handle)
        logger.info("Using OpenCL device %d: %s", candidates[handle], _opened[handle].name)
        _warn_of_lost_gpus(handle, problems, candidates)
        return _opened[handle]
    verdict = "the chosen OpenCL device does not work." if _wanted() else "no OpenCL device works."
    raise DeviceError("\n".join([verdict, *_complaints(problems)]))


def _warn_of_lost_gpus(
    used: cl.Device, problems: dict[cl.Device, str], candidates: dict[cl.Device, int]
) -> None:
    """Say why the work does not go to the GPU that the user would expect it on."""
    if _prefer_cpu or _wanted():
        return
    lost = {one: why for one, why in problems.items() if candidates[one] < candidates[used]}
    if drivers.is_cpu(used):
        lost |= drivers.unfit()
    gpu = drivers.opencl().device_type.GPU
    for complaint in _complaints({one: why for one, why in lost.items() if one.type & gpu}):
        logger.warning("%s", complaint)


def _complaints(problems: dict[cl.Device, str]) -> list[str]:
    return [f"{drivers.describe(one)} cannot run kernels: {why}" for one, why in problems.items()]


def _listing() -> str:
    names = [f"{i}: {drivers.describe(device)}" for i, device in enumerate(drivers.devices())]
    listing = f"The devices are {'; '.join(names)}." if names else "No device was found."
    return "\n".join([listing, *_complaints(drivers.unfit())])


def _after_fork() -> None:
    global _forked, _current
    _forked = _forked or bool(drivers.devices.cache_info().currsize)
    for device in _opened.values():
        device.abandon()
    _opened.clear()
    _current = None


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
