"""Starts the ranks of a run on several devices, and gives each of them its device."""

import os
import shutil
import signal
import subprocess
import sys
import sysconfig
from collections.abc import Mapping, Sequence
from importlib.util import find_spec

from minicaffe.cli.common import comma_list
from minicaffe.cli.watch import on_signals
from minicaffe.device import drivers
from minicaffe.errors import MissingExtraError, UsageError


def listed_devices(gpu: str) -> list[int]:
    """Return the devices of --gpu. "all" is every GPU, and so none on a machine without one."""
    if gpu == "all":
        return [i for i, device in enumerate(drivers.devices()) if not drivers.is_cpu(device)]
    numbers = comma_list(gpu)
    if not numbers or not all(map(str.isdecimal, numbers)):
        raise UsageError(f'--gpu must be "all" or device numbers such as 0,1, but is "{gpu}"')
    return list(map(int, numbers))


def share_cores(local_size: int) -> None:
    """Keep the ranks on one machine from each starting a thread for every core."""
    cores = max((os.cpu_count() or 1) // local_size, 1)
    if hasattr(os, "sched_getaffinity"):
        cores = min(cores, len(os.sched_getaffinity(0)))
    # For an older PoCL, a newer one, and Intel's runtime.
    names = ("POCL_MAX_PTHREAD_COUNT", "POCL_CPU_MAX_CU_COUNT", "CL_CONFIG_CPU_TBB_NUM_WORKERS")
    if not any(name in os.environ for name in names):
        os.environ.update(dict.fromkeys(names, str(cores)))


def start_ranks(count: int, arguments: Sequence[str], effects: Mapping[str, str]) -> int:
    """Run `minicaffe train` under mpiexec, pass signals on, and return its exit status."""
    # The mpich wheel's launcher comes first, as mpi4py prefers that wheel's library.
    launcher = shutil.which("mpiexec", path=sysconfig.get_path("scripts"))
    launcher = launcher or shutil.which("mpiexec")
    if not launcher or not find_spec("mpi4py"):
        raise MissingExtraError(
            "Training on several devices needs mpi4py and mpiexec. "
            'Install them with: pip install "minicaffe[mpi]"'
        )
    command = [launcher, "-n", str(count), sys.executable, "-m", "minicaffe", "train", *arguments]
    if sys.platform == "win32":
        return subprocess.call(command)
    hang_up = signal.signal(signal.SIGHUP, signal.SIG_IGN)  # it would end mpiexec, which inherits
    job = subprocess.Popen(command, stdin=subprocess.DEVNULL)
    signal.signal(signal.SIGHUP, hang_up)
    relayed = {"stop": signal.SIGTERM, "snapshot": signal.SIGUSR1}

    def relay(effect: str) -> None:
        if effect in relayed:
            job.send_signal(relayed[effect])

    with on_signals(effects, relay):
        status = job.wait()
    return status if status >= 0 else 128 - status
