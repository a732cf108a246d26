"""The host's side of tile_cpu.cl: the tile's sizes, packing, and dividing work."""

from __future__ import annotations

import contextlib
import functools
from typing import NamedTuple

from minicaffe.device import Program, View, current, packed
from minicaffe.ops import prepare_weights
from minicaffe.ops.geometry import Geometry
from minicaffe.ops.pieces import ceil_div

# The columns of a tile. Six fill AVX2's 16 registers. Seven divide the sizes of most nets' planes.
_TILE_OF_8_LANES, _TILE_OF_16_LANES = 6, 7


class Tiling(NamedTuple):
    """What a plan depends on of the device, and so a part of its key in a cache."""

    lanes: int
    cores: int
    wide_tile: int = _TILE_OF_16_LANES

    @property
    def panel(self) -> int:
        return 2 * self.lanes

    @property
    def tile(self) -> int:
        return _TILE_OF_8_LANES if self.lanes == 8 else self.wide_tile


_tiling = functools.cache(Tiling)


def current_tiling() -> Tiling:
    device = current()
    return _tiling(device.lanes, device.compute_units)


def tiled_program(file: str, wide_tile: int = _TILE_OF_16_LANES, **defines: object) -> Program:
    tile = f"(LANES == 8 ? {_TILE_OF_8_LANES} : {wide_tile})"
    return Program(file, WIDE=True, TILE=tile, **defines)


class Matrix(NamedTuple):
    """Rows to pack, for each of some groups. The columns are `taps` for each of `channels`."""

    rows: int
    channels: int
    taps: int  # which lie next to each other, unless the rows do
    row_stride: int
    channel_stride: int
    groups: int = 1
    group_stride: int = 0
    flipped: bool = False  # whether the taps are packed last first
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
        panel = current_tiling().panel
        return self.groups * ceil_div(self.rows, panel), self.channels * self.taps, panel

    def pack(self, target: View, source: View) -> None:
        prepare_weights.PROGRAM.launch(
            "pack_panels", target.shape[0], target, source, self, group=1, strided=(source,)
        )

    def packed(self, weights: View) -> contextlib.AbstractContextManager[View]:
        return packed(weights, self, self.packed_shape, lambda target: self.pack(target, weights))


def panels_per_item(panels: int, most: int, jobs: int, cores: int) -> int:
    """Choose how many panels a work-item takes of one job, so that the cores finish together.

    An item pays about a third of a panel's time to copy its input, so fewer and larger is better.
    """

    def time_with(each: int) -> float:
        return ceil_div(jobs * ceil_div(panels, each), cores) * (each + 0.3)

    return min(range(1, min(panels, max(most, 1)) + 1), key=time_with)
