"""`minicaffe selftest`: runs each kind of kernel, and prints a report for a bug ticket."""

import platform
import time
from importlib import metadata

from minicaffe import __version__, device
from minicaffe.cli import common
from minicaffe.cli.device_query import print_facts
from minicaffe.cli.parser import Parser
from minicaffe.errors import MinicaffeError
from minicaffe.ops.known_values import CHECKS, largest_error

TOLERANCE = 1e-4


def selftest(parser: Parser) -> int:
    common.add_device_flag(parser)
    common.choose_device(parser.parse().gpu)
    print_setting()
    print()
    failures = 0
    for name, check in CHECKS.items():
        print(f"{name:24}", end="", flush=True)  # so that a crash shows where it was
        start = time.perf_counter()
        try:
            error = largest_error(check)
            passed, detail = error <= TOLERANCE, f"error {error:.1e}"
        except MinicaffeError as problem:
            passed, detail = False, str(problem)
        failures += not passed
        print(f"{'ok' if passed else 'FAILED':8}{time.perf_counter() - start:5.1f} s  {detail}")
    print(f"\n{len(CHECKS) - failures} of {len(CHECKS)} checks passed.")
    return int(failures > 0)


def print_setting() -> None:
    """Print the versions and the device, which every ticket needs."""
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in ("pyopencl", "numpy"))
    print(f"minicaffe {__version__}, {versions}, Python {platform.python_version()}")
    print(platform.platform())
    used = device.current()
    print(used.name)
    print_facts(used.handle)
    kernels = f"cpu, {used.lanes} lanes" if used.cpu_kernels else "gpu"
    print(f"  {'Kernels:':16}{kernels}; {'shared' if used.shares_memory else 'separate'} memory")
