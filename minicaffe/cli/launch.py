"""Starts the ranks of a run on several devices, and gives each of them its device."""

import shutil
import signal
import subprocess
import sys
import sysconfig
from collections.abc import Mapping, Sequence
from importlib.util import find_spec

from minicaffe.cli.common import comma_list
from minicaffe.cli.watch import on_signals
from minicaffe.errors import MissingExtraError, UsageError
from minicaffe.solvers.trainers import gpu_numbers


def listed_devices(gpu: str) -> list[int]:
    """Return the devices of --gpu. "all" is every GPU, and so none on a machine without one."""
    if gpu == "all":
        return gpu_numbers()
    numbers = comma_list(gpu)
    if not numbers or not all(map(str.isdecimal, numbers)):
        raise UsageError(f'--gpu must be "all" or device numbers such as 0,1, but is "{gpu}"')
    return list(map(int, numbers))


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
