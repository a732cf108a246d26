"""Lets a rank outlive its launcher for long enough to write a snapshot.

When mpiexec gets SIGHUP, MPICH kills its ranks at once and Open MPI a moment after a SIGTERM. So
the process that they started only stands in for the rank, which is its child, in a new session.
"""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from minicaffe.device import drivers
from minicaffe.glog import logger
from minicaffe.solvers.monitor import Monitor

_RELAYED = ("SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1", "SIGUSR2")
_ROLL_CALL = 5  # seconds for all ranks to answer; else one has died, and no snapshot can be made
_GRACE = 600  # seconds to finish the iteration and the snapshot


class Lifeline:
    """Make it before MPI and OpenCL start, as neither survives a fork. The rank alone returns."""

    def __init__(self) -> None:
        self._is_cut = False
        self._attached: tuple[Callable[[float], bool], Monitor] | None = None
        too_late = "mpi4py.MPI" in sys.modules or drivers.devices.cache_info().currsize
        if too_late or not hasattr(os, "fork"):
            return
        line, held = os.pipe()
        if rank := os.fork():
            _stand_in_for(rank)
        os.close(held)
        os.setsid()
        # Open MPI ends a rank when PMIx reports the loss of the launcher, by default after 1 s.
        os.environ.setdefault("PMIX_MCA_pmix_event_caching_window", str(_GRACE))
        threading.Thread(target=self._watch, args=(line,), daemon=True).start()

    def attach(self, roll_call: Callable[[float], bool], monitor: Monitor) -> None:
        """From now on, losing the launcher asks `monitor` for a stop."""
        self._attached = roll_call, monitor

    def detach(self) -> None:
        """Answer no roll call, or the others would wait for a rank that has failed."""
        self._attached = None

    def leave_if_cut(self, status: int) -> None:
        """MPI can neither finish nor abort without its launcher."""
        if self._is_cut:
            os._exit(status)

    def _watch(self, line: int) -> None:
        os.read(line, 1)  # nothing is ever written: it returns when the stand-in is dead
        self._is_cut = True
        try:
            for stream in (1, 2):  # no one reads them now, and a layer's print must not fail
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
            if self._attached:
                roll_call, monitor = self._attached
                if roll_call(_ROLL_CALL):
                    logger.warning("The launcher is gone, so training stops")
                    monitor.wants_stop = True
                    time.sleep(_GRACE)
        finally:
            os._exit(1)


def _stand_in_for(rank: int) -> NoReturn:
    """Pass signals on to the rank, and end as it does."""

    def relay(number: int, _: object) -> None:
        with suppress(ProcessLookupError):
            os.kill(rank, number)

    for name in _RELAYED:
        signal.signal(getattr(signal, name), relay)
    status = os.waitstatus_to_exitcode(os.waitpid(rank, 0)[1])
    if status < 0:  # the launcher's report names the signal
        with suppress(OSError):  # SIGKILL has no handler to reset
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    os._exit(status)
