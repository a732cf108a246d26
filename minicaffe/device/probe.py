"""Tries a device in a child process, because a broken driver aborts or hangs without an error."""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from minicaffe.device import binaries, drivers

if TYPE_CHECKING:
    import pyopencl as cl

TIME_LIMIT = 120  # seconds
INTEL_CURE = 'pip install "minicaffe[intel]"'
# What drivers say of a card that is full, or that another process holds.
_BUSY = re.compile("OUT_OF_RESOURCES|OUT_OF_HOST_MEMORY|ALLOCATION_FAILURE|_DEVICE|NOT_AVAILABLE")
# The child's work. It imports no minicaffe, which would double its time. Compilers for FPGAs
# reserve the word `channel`, which our kernels use.
_TRIAL = """
import sys, numpy, pyopencl as cl
print("started", flush=True)
platform, version, name, place, *options = sys.argv[1:]
platforms = [one for one in cl.get_platforms() if (one.name, one.version) == (platform, version)]
device = [one for each in platforms for one in each.get_devices() if one.name == name][int(place)]
queue = cl.CommandQueue(context := cl.Context([device]))
values = numpy.full(8, 9, numpy.float32)
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
source = "kernel void root(global float8 *channel) { *channel = sqrt(*channel); }"
cl.Program(context, source).build(options).root(queue, (1,), (1,), buffer)
cl.enqueue_copy(queue, values, buffer)
if not numpy.allclose(values, 3):
    sys.exit("it gave a wrong result")
"""


def problem_with(device: cl.Device) -> str | None:
    """Return why a device cannot run kernels, with the cure, or None if it can.

    A device that has passed is not tried again until its driver changes.
    """
    passed, failed = _verdict("works", device), _verdict("fails", device)
    if passed.exists():
        return None
    problem = _try(device)
    with contextlib.suppress(OSError):  # a full disk costs only another trial
        if not problem:
            passed.touch()
        elif not _BUSY.search(problem):
            failed.write_text(problem, encoding="utf-8")
    return problem


def earlier_problem_with(device: cl.Device) -> str | None:
    """Return what an earlier trial found wrong, unless one has passed since."""
    with contextlib.suppress(OSError):
        if not _verdict("works", device).exists():
            return _verdict("fails", device).read_text(encoding="utf-8", errors="replace")
    return None


def _verdict(word: str, device: cl.Device) -> Path:
    driver = (device.platform.name, device.platform.version, device.driver_version)
    linker = drivers.is_cpu(device) and shutil.which("ld")
    identity = repr((driver, device.name, device.version, device.type, _place(device), linker))
    return drivers.cache_folder() / f"{word}-{hashlib.sha256(identity.encode()).hexdigest()}"


def _place(device: cl.Device) -> int:
    """Tell equal cards apart."""
    return [one for one in device.platform.get_devices() if one.name == device.name].index(device)


def _try(device: cl.Device) -> str | None:
    if not sys.executable or getattr(sys, "frozen", False):  # there is no Python to start
        return None
    which = [device.platform.name, device.platform.version, device.name, str(_place(device))]
    try:
        child = subprocess.run(
            [sys.executable, "-c", _TRIAL, *which, *binaries.BUILD_OPTIONS],
            env={**os.environ, "PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=TIME_LIMIT,
        )
    except subprocess.TimeoutExpired:
        return f"a small kernel did not finish in {TIME_LIMIT} s. {_cure(device)}"
    # Where Python is embedded the child may not start, which says nothing against a card.
    if child.returncode and (drivers.is_cpu(device) or "started" in child.stdout):
        return _diagnose(device, child.stderr.strip() or f"exit status {child.returncode}")
    return None


def _cure(device: cl.Device) -> str:
    if drivers.is_cpu(device):
        return f"Use Intel's runtime: {INTEL_CURE}"
    return "See that it is free, or update its driver"


def _diagnose(device: cl.Device, output: str) -> str:
    if device.version.endswith("-generic"):
        return f"its compiler does not know this processor. Use Intel's runtime: {INTEL_CURE}"
    is_pocl = drivers.is_cpu(device) and "PoCL" in device.platform.version
    if is_pocl and (not shutil.which("ld") or "link" in output.lower()):
        return (
            "it needs a linker and the C libraries' development files. Install them (Debian, "
            f"Ubuntu: apt install gcc libc6-dev), or use Intel's runtime: {INTEL_CURE}"
        )
    # A failed build ends with its options, after the call's status and the compiler's errors.
    causes = re.findall(r"\bcl[A-Z]\w+ failed: \S+|\berror: .*", output) or output.splitlines()[-1:]
    return f"a small kernel failed ({'; '.join(list(dict.fromkeys(causes))[:2])}). {_cure(device)}"
