"""Launches kernels_cl/lrn_planes_cpu.cl."""

from typing import NamedTuple

from minicaffe.device import Program, View
from minicaffe.ops.pieces import ceil_div

LARGEST_SIZE = 16
_STRIP = 256
_PROGRAM = Program("lrn_planes_cpu.cl", WIDE=True, STRIP=_STRIP, RING=LARGEST_SIZE)


class LrnSizes(NamedTuple):
    channels: int
    inner: int
    size: int  # of the window


def normalise(y: View, x: View, size: int, *constants: float) -> None:
    """The constants are k, alpha and beta."""
    _launch("normalise_planes", (y, x), size, constants)


def gradient(dx: View, dy: View, x: View, size: int, *constants: float) -> None:
    _launch("normalise_planes_gradient", (dx, dy, x), size, constants)


def _launch(name: str, views: tuple[View, ...], size: int, constants: tuple[float, ...]) -> None:
    images, channels, height, width = views[0].shape
    inner = height * width
    items = images * ceil_div(inner, _STRIP) if channels else 0
    _PROGRAM.launch(name, items, *views, LrnSizes(channels, inner, size), *constants, group=1)
