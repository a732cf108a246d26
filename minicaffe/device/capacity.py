"""How much work a GPU holds at once. Compute units do not say: their size differs 30-fold."""

import functools
from typing import NamedTuple

from minicaffe.device.runtime import Device

_ITEMS_PER_LANE = 4  # that take turns on it, to hide the latency of memory


class Build(NamedTuple):
    """What a maker's compute unit is like. OpenCL has no query for either."""

    lanes: int  # floats that it multiplies in one cycle
    has_many_registers: bool  # a work-item can keep 64 sums and their operands without spilling


_BY_MAKER = {
    "nvidia": Build(128, True),
    "advanced micro devices": Build(64, True),
    "amd": Build(64, True),
    "intel": Build(8, False),
    "apple": Build(128, False),
    "arm": Build(16, False),
    "qualcomm": Build(128, False),
}
_UNKNOWN = Build(64, False)


@functools.cache
def build_of(device: Device) -> Build:
    vendor = device.handle.vendor.lower()
    return next((build for maker, build in _BY_MAKER.items() if vendor.startswith(maker)), _UNKNOWN)


def lanes(device: Device) -> int:
    """Return how many floats the whole GPU multiplies in one cycle."""
    return device.compute_units * build_of(device).lanes


def items_to_fill(device: Device) -> int:
    """Return how many work-items keep the GPU busy. Cutting work finer than this gains nothing."""
    return lanes(device) * _ITEMS_PER_LANE
