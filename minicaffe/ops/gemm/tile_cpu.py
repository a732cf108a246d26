"""The host's side of tile_cpu.cl: the tile's sizes, packing, and dividing work."""

from __future__ import annotations

import contextlib
import functools
from typing import NamedTuple

from minicaffe.device import Program, View, current, packed
from minicaffe.ops.geometry import Geometry
from minicaffe.ops.pieces import ceil_div
from minicaffe.ops.prepare_weights import PROGRAM


class Tiling(NamedTuple):
    lanes: int
    cores: int

    @property
    def panel(self) -> int:
        return 2 * self.lanes

    @property
    def tile(self) -> int:
        """Six columns fill AVX2's 16 registers. Seven divide the sizes of most nets' planes."""
        return 6 if self.lanes == 8 else 7


_tiling = functools.cache(Tiling)


def tiling() -> Tiling:
    device = current()
    return _tiling(device.lanes, device.compute_units)


def tiled_program(file: str, **defines: object) -> Program:
    return Program(file, WIDE=True, **{"TILE": "(LANES == 8 ? 6 : 7)", **defines})


class Matrix(NamedTuple):
    """Rows to pack, for each of some groups. The columns are `taps` for each of `channels`."""

    rows: int
    channels: int
    taps: int  # which lie next to each other, unless the rows do
    row_stride: int
    channel_stride: int
    groups: int = 1
    group_stride: int = 0
    flipped: bool = False
    by_tap: bool = False  # whether they are packed as [tap][channel], and not [channel][tap]

    @staticmethod
    @functools.lru_cache(maxsize=4096)
    def of_filters(g: Geometry, by_tap: bool = False) -> Matrix:
        depth = g.channels * g.taps
        matrix = Matrix(
            rows=g.outputs,
            channels=1,
            taps=depth,
            row_stride=depth,
            channel_stride=0,
            groups=g.groups,
            group_stride=g.outputs * depth,
        )
        if by_tap and g.taps > 1:
            return matrix._replace(
                channels=g.channels, taps=g.taps, channel_stride=g.taps, by_tap=True
            )
        return matrix

    @property
    def packed_shape(self) -> tuple[int, ...]:
        panel = tiling().panel
        return self.groups * ceil_div(self.rows, panel), self.channels * self.taps, panel

    def pack(self, target: View, source: View) -> None:
        panels = target.shape[0]
        PROGRAM.launch("pack_panels", panels, target, source, self, group=1, strided=(source,))

    def packed(self, weights: View) -> contextlib.AbstractContextManager[View]:
        return packed(weights, self, self.packed_shape, lambda target: self.pack(target, weights))


def panels_per_item(panels: int, most: int, jobs: int, cores: int) -> int:
    """Choose how many panels a work-item takes of one job, so that the cores finish together.

    An item pays about a third of a panel's time to copy its input, so fewer and larger is better.
    """

    def time_with(run: int) -> float:
        return ceil_div(jobs * ceil_div(panels, run), cores) * (run + 0.3)

    return min(range(1, min(panels, max(most, 1)) + 1), key=time_with)
