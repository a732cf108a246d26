"""Launches kernels_cl/channelwise_cpu.cl, alone or as the prologue of a 1 x 1 convolution."""

from __future__ import annotations

import contextlib
import enum
from collections.abc import Iterator
from typing import Any, NamedTuple

from minicaffe.device import View
from minicaffe.device.view import Shape
from minicaffe.ops import pixels_cpu
from minicaffe.ops.epilogue import NOTHING, Epilogue
from minicaffe.ops.geometry import Geometry
from minicaffe.ops.sizes import ceil_div
from minicaffe.ops.tile_cpu import Matrix, tiling


class Kind(enum.IntEnum):
    COPY = 0
    DEPTHWISE = 1
    MAXIMUM = 2
    AVERAGE = 3
    SHUFFLE = 4


class Channelwise(NamedTuple):
    """Work on channels-last views in which each channel's results come from that channel alone."""

    kind: Kind
    geometry: Geometry
    weights: View | None = None
    epilogue: Epilogue = NOTHING

    @classmethod
    def copy(cls, shape: Shape, epilogue: Epilogue = NOTHING) -> Channelwise:
        images, channels, height, width = shape
        g = Geometry(images, channels, 1, height, width, 1, height, width, 1, 1)
        return cls(Kind.COPY, g, None, epilogue)

    @classmethod
    def shuffle(cls, shape: Shape, groups: int) -> Channelwise:
        return cls(Kind.SHUFFLE, cls.copy(shape).geometry._replace(channels=groups))

    @property
    def cycles(self) -> float:
        g = self.geometry
        vectors = g.images * g.out_pixels * ceil_div(g.groups, tiling().lanes)
        return vectors * (3 + 0.7 * g.taps)

    def run(self, y: View, x: View) -> None:
        if not y.count:
            return
        g, sizes = self.geometry, tiling()
        pixels, panels = g.images * g.out_pixels, ceil_div(g.groups, sizes.panel)
        wanted = pixels_cpu.items_for(self.cycles, sizes.cores)
        share, items = pixels_cpu.share_out(pixels, panels, wanted, 2 * sizes.tile, sizes)
        with self.arguments(y, x) as arguments:
            alone = (share, (0, 0, 0), None, *arguments, None, g, *pixels_cpu.ending(None, NOTHING))
            pixels_cpu.PROGRAM.launch("channelwise_pixels", items, *alone, group=1)

    @contextlib.contextmanager
    def arguments(self, y: View | None, x: View) -> Iterator[tuple[Any, ...]]:
        g = self.geometry
        matrix = Matrix(1, g.groups, 1, g.taps, 0, g.taps, 0)
        with matrix.packed(self.weights) if self.weights else contextlib.nullcontext() as filters:
            yield x, x.pitch, filters, self.kind, g, *pixels_cpu.ending(y, self.epilogue)


class Prologue(NamedTuple):
    """Work that makes a convolution's input while that runs. `y` is where it must also be kept."""

    work: Channelwise
    y: View | None
