"""Tries a CPU runtime in a child process, because a broken one aborts or hangs without an error."""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
import sys
from typing import TYPE_CHECKING

from minicaffe.device import drivers

if TYPE_CHECKING:
    import pyopencl as cl

TIME_LIMIT = 120  # seconds
INTEL_CURE = 'pip install "minicaffe[intel]"'
# The child's work. It imports no minicaffe, which would double its time.
_TRIAL = """
import sys, numpy, pyopencl as cl
platforms = [one for one in cl.get_platforms() if one.version == sys.argv[1]]
device = next(one for each in platforms for one in each.get_devices() if one.name == sys.argv[2])
queue = cl.CommandQueue(context := cl.Context([device]))
values = numpy.full(8, 9, numpy.float32)
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
program = cl.Program(context, "kernel void root(global float8 *x) { *x = sqrt(*x); }").build()
program.root(queue, (1,), (1,), buffer)
cl.enqueue_copy(queue, values, buffer)
if not numpy.allclose(values, 3):
    sys.exit("it gave a wrong result")
"""


def problem_with(index: int) -> str | None:
    """Return why CPU device number `index` cannot run kernels, with the cure, or None if it can."""
    device = drivers.devices()[index]
    identity = (device.platform.version, device.name, device.version, shutil.which("ld"))
    passed = drivers.cache_folder() / f"works-{hashlib.sha256(repr(identity).encode()).hexdigest()}"
    if passed.exists():
        return None
    try:
        child = subprocess.run(
            [sys.executable, "-c", _TRIAL, device.platform.version, device.name],
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=TIME_LIMIT,
        )
    except subprocess.TimeoutExpired:
        return f"a small kernel did not finish in {TIME_LIMIT} s. Use Intel's runtime: {INTEL_CURE}"
    if child.returncode:
        return _diagnose(device, child.stderr)
    passed.touch()
    return None


def _diagnose(device: cl.Device, output: str) -> str:
    if device.version.endswith("-generic"):
        return f"its compiler does not know this processor. Use Intel's runtime: {INTEL_CURE}"
    if "PoCL" in device.platform.version and (not shutil.which("ld") or "link" in output.lower()):
        return (
            "it needs a linker and the C libraries' development files. Install them (Debian, "
            f"Ubuntu: apt install gcc libc6-dev), or use Intel's runtime: {INTEL_CURE}"
        )
    last_line = output.strip().rpartition("\n")[2]
    return f"a small kernel failed ({last_line}). Use Intel's runtime: {INTEL_CURE}"
