"""Bilinear sampling at moved places. offset_sampling.cl says how the views are laid out."""

import enum
from typing import NamedTuple

from minicaffe.device import Program, View, current
from minicaffe.ops.geometry import Geometry
from minicaffe.ops.map import assign
from minicaffe.ops.pieces import ceil_div
from minicaffe.ops.strided import spread

_PROGRAM = Program("offset_sampling.cl")
_CPU_RUN, _CPU_PLANES = 64, 8


class Edge(enum.IntEnum):
    """Where an axis of n cells can be read."""

    ENDS = 0  # within [0, n - 1]
    REPEATS = 1  # within [0, n), with the last cell repeated
    FADES = 2  # anywhere, with zeros around the cells


class Sampler(NamedTuple):
    """The taps of a window, which offsets move. With strides of 0 those are plain coordinates."""

    geometry: Geometry
    edge: Edge
    x_first: bool  # in each pair of offsets
    fill: float = 0.0  # for what cannot be read

    def sample(self, y: View, x: View, offsets: View) -> None:
        self._for_each_tap("sample", self.fill, y, x, offsets)

    def offset_gradient(self, d_offsets: View, dy: View, x: View, offsets: View) -> None:
        self._for_each_tap("offset_gradient", d_offsets, dy, x, offsets)

    def data_gradient(self, dx: View, dy: View, offsets: View) -> None:
        g, (block, group) = self.geometry, (_CPU_PLANES, 1) if current().cpu_kernels else (1, 32)
        items = g.images * g.groups * ceil_div(g.channels, block)
        assign(dx, 0)
        for tap in range(g.taps):
            arguments = (block, tap, g, self.edge, self.x_first, dx, dy, offsets)
            _PROGRAM.launch("add_to_neighbours", items, *arguments, group=group)

    def _for_each_tap(self, kernel: str, *arguments: View | float) -> None:
        g, run = self.geometry, _CPU_RUN if current().cpu_kernels else 1
        jobs = g.images * g.groups * g.taps * ceil_div(g.out_pixels, run)
        span, items, group = spread(jobs, 4)
        _PROGRAM.launch(
            kernel, items, jobs, span, g, self.edge, self.x_first, *arguments, group=group
        )
