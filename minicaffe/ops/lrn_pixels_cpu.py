"""Launches kernels_cl/lrn_pixels_cpu.cl."""

from minicaffe.device import Program, View
from minicaffe.ops.strided import spread

MOST_CHANNELS = 4096  # with the window's size
_PROGRAM = Program("lrn_pixels_cpu.cl", WIDE=True, MOST_CHANNELS=MOST_CHANNELS)


def normalise_pixels(y: View, x: View, size: int, k: float, alpha: float, beta: float) -> None:
    images, channels, height, width = x.shape
    pixels = images * height * width
    span, items, _ = spread(pixels, max(16384 // max(channels, 1), 1))
    arguments = (y, y.pitch, x, x.pitch, pixels, span, channels, size, k, alpha, beta)
    _PROGRAM.launch("normalise_pixels", items, *arguments, group=1, strided=(y, x))
