"""Measures the device's peak in float32. Data sheets do not know its clock today, or its driver."""

import math
from time import perf_counter

import numpy as np

from minicaffe import device
from minicaffe.device import Program, View
from minicaffe.errors import DeviceError

_CHAINS, _STEPS = 12, 16  # 12 sums hide a multiply-add's latency, and fit AVX2's 16 registers
_PROGRAM = Program("peak.cl", WIDE=True, CHAINS=_CHAINS, STEPS=_STEPS)
_LAUNCH_SECONDS = 0.02  # long beside a launch's own cost, and short beside a watchdog's patience
_MOST_ROUNDS = 1 << 19  # floats count in ones up to 2^24


def peak_flops(seconds: float) -> float:
    """Return the operations a second in the fastest of the launches that `seconds` allow."""
    used = device.current()
    items, group = (64, 1) if used.cpu_kernels else (4096, 256)  # for each compute unit
    group = math.gcd(group, _PROGRAM.largest_group("multiply_adds"))  # so that groups are whole
    totals, lanes = View.zeros(items * used.compute_units), _PROGRAM.lanes(used)

    def launch(rounds: int) -> float:
        start = perf_counter()
        _PROGRAM.launch("multiply_adds", totals.shape[0], totals, 1.0, 1.0, rounds, group=group)
        used.finish()
        return perf_counter() - start

    with device.public_call():
        launch(rounds := 1)  # which compiles
        while rounds < _MOST_ROUNDS and min(launch(rounds), launch(rounds)) < _LAUNCH_SECONDS:
            rounds *= 2
        times = [launch(rounds)]
        while sum(times) < seconds:
            times.append(launch(rounds))
        found = totals.read()
    starts = (lanes - 1) / 2 + (_CHAINS - 1) / 2 + np.arange(found.size) % 2
    if not np.allclose(found, lanes * _CHAINS * (starts + rounds * _STEPS), rtol=1e-5, atol=0):
        raise DeviceError(f"{used.name} gave wrong sums while its peak was measured")
    return 2 * found.size * lanes * _CHAINS * _STEPS * rounds / min(times)
