"""Launches channelwise_cpu.cl, alone or as the prologue of a 1 x 1 convolution."""

from __future__ import annotations

import contextlib
import enum
import functools
from collections.abc import Iterator
from typing import Any, NamedTuple

from minicaffe.device import View
from minicaffe.device.view import Shape
from minicaffe.ops import channels_last_cpu
from minicaffe.ops.epilogue import NOTHING, Epilogue
from minicaffe.ops.gemm.tile_cpu import Matrix, current_tiling
from minicaffe.ops.geometry import Geometry
from minicaffe.ops.pieces import ceil_div

_NO_STAGING = channels_last_cpu.Staging(block=0, row=0, floats=0)
_NO_ENDING = channels_last_cpu.ending(None, NOTHING)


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
        return cls(Kind.COPY, _pointwise(shape), None, epilogue)

    @classmethod
    def shuffle(cls, shape: Shape, groups: int) -> Channelwise:
        return cls(Kind.SHUFFLE, _pointwise(shape)._replace(channels=groups))

    @property
    def cycles(self) -> float:
        g = self.geometry
        vectors = g.images * g.out_pixels * ceil_div(g.groups, current_tiling().lanes)
        return vectors * (3 + 0.7 * g.taps)

    def run(self, y: View, x: View) -> None:
        if not y.count:
            return
        g, tiling = self.geometry, current_tiling()
        pixels, panels = g.images * g.out_pixels, ceil_div(g.groups, tiling.panel)
        wanted = channels_last_cpu.items_for(self.cycles, tiling.cores)
        least = 2 * tiling.tile
        portion, items = channels_last_cpu.apportion(pixels, panels, wanted, least, tiling)
        with self.arguments(y, x) as arguments:
            alone = (portion, _NO_STAGING, None, *arguments, None, g, *_NO_ENDING)
            strided = (x, y, *self.epilogue.sides)
            channels_last_cpu.PROGRAM.launch(
                "channelwise_pixels", items, *alone, group=1, strided=strided
            )

    @contextlib.contextmanager
    def arguments(self, y: View | None, x: View) -> Iterator[tuple[Any, ...]]:
        g = self.geometry
        weights = self.weights
        with _filters(g).packed(weights) if weights else contextlib.nullcontext() as filters:
            yield x, x.pitch, filters, self.kind, g, *channels_last_cpu.ending(y, self.epilogue)


class Prologue(NamedTuple):
    """Work that makes a convolution's input while that runs. `y` is where it is also stored."""

    work: Channelwise
    y: View | None


@functools.lru_cache(maxsize=4096)
def _pointwise(shape: Shape) -> Geometry:
    return Geometry.of(images=shape[0], groups=shape[1], size=shape[2:], out_size=shape[2:])


@functools.lru_cache(maxsize=4096)
def _filters(g: Geometry) -> Matrix:
    return Matrix(rows=g.groups, channels=1, taps=g.taps, row_stride=g.taps, channel_stride=0)
