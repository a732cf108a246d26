"""Remembers, by device and driver, which of an op's candidate plans `minicaffe tune` found best."""

import contextlib
import functools
import hashlib
import json
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from minicaffe.device import Device, current
from minicaffe.device.drivers import cache_folder
from minicaffe.formats.files import write_text

T = TypeVar("T")
_REPEATS = 3


class Trial(NamedTuple):
    """What the search found for one problem. Times are in seconds."""

    winner: str
    best: float
    default: float


_trials: dict[str, Trial] | None = None


def run_best(
    problem: object,
    candidates: Sequence[T],
    run: Callable[[T], None],
    usable: Callable[[T], bool] = lambda candidate: True,
) -> None:
    """Run the remembered candidate, or else the first that is usable. All are known by `repr`."""
    winners = _winners(current())
    if _trials is not None and len(candidates) > 1 and repr(problem) not in _trials:
        times = {repr(one): _seconds(run, one) for one in filter(usable, candidates)}
        winners[repr(problem)] = winner = min(times, key=times.__getitem__)
        _trials[repr(problem)] = Trial(winner, times[winner], next(iter(times.values())))
    if winners and (remembered := winners.get(repr(problem))):
        candidates = sorted(candidates, key=lambda candidate: repr(candidate) != remembered)
    run(next(filter(usable, candidates)))


@contextlib.contextmanager
def search() -> Iterator[dict[str, Trial]]:
    """Time the candidates of all that runs meanwhile, spoiling its results. Save the winners."""
    global _trials
    _trials = {}
    try:
        yield _trials
    finally:
        _trials = None
    write_text(cache_file(current()), json.dumps(_winners(current()), indent=0))


def cache_file(device: Device) -> Path:
    identity = repr((device.name, device.handle.driver_version, device.lanes))
    return cache_folder() / f"tuned-{hashlib.sha256(identity.encode()).hexdigest()[:16]}.json"


@functools.cache
def _winners(device: Device) -> dict[str, str]:
    """A missing or damaged file leaves the defaults. Entries only ever pick among candidates."""
    try:
        return dict(json.loads(cache_file(device).read_text(encoding="utf-8")))
    except (OSError, ValueError, TypeError, RecursionError):
        return {}


def _seconds(run: Callable[[T], None], candidate: T) -> float:
    device, times = current(), []
    for _ in range(2 + _REPEATS):  # the first runs compile kernels and pack weights
        device.finish()
        start = time.perf_counter()
        run(candidate)
        device.finish()
        times.append(time.perf_counter() - start)
    return min(times)
