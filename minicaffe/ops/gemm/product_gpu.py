"""Chooses the tile of kernels_cl/gemm/product_gpu.cl that should be fastest, and launches it.

Times are estimates in cycles, from counts of instructions and GPUs' published figures.
"""

import contextlib
import functools
from typing import NamedTuple

from minicaffe.device import Device, Program, View, capacity, current, scratch
from minicaffe.ops import tuning
from minicaffe.ops.epilogue import Epilogue
from minicaffe.ops.gemm.product_operands import Product, ProductSizes, arguments_for
from minicaffe.ops.pieces import ceil_div

LAUNCH_CYCLES = 10_000  # that one more launch costs, on the host and between kernels
MOVE_CYCLES = 40  # that a lane could have multiplied in, for each float to or from main memory
_FETCH_CYCLES = 400  # until a slice has arrived, if no other group has work meanwhile
_LONGEST_LAUNCH = 2**24  # cycles: 56 ms at 300 MHz, where Windows resets a GPU after 2 s
_LONGEST_PART = 2**15  # values of k, so that no single work-group outlasts that
_SHORTEST_PART = 64  # values of k
_PROGRAM = Program("product_gpu.cl", LANES=1)


class Tile(NamedTuple):
    """What a work-group and a work-item make. The kernel's header explains the fields."""

    rows: int
    columns: int
    block_rows: int
    block_columns: int
    depth: int
    teams: int = 1

    @property
    def block(self) -> int:
        return self.block_rows * self.block_columns

    @property
    def items(self) -> int:
        return self.teams * self.rows * self.columns // self.block

    @property
    def local_bytes(self) -> int:
        return 4 * self.depth * (self.rows + self.columns + 8)

    @property
    def needs_many_registers(self) -> bool:
        """Intel's compilers spill larger blocks, and its newer ones the deepest slice too."""
        return self.block > 16 or self.depth > 32

    @property
    def program(self) -> Program:
        sizes = {name.upper(): size for name, size in zip(self._fields, self)}
        return _PROGRAM.specialised(**sizes, QUADS=False)


LARGE = Tile(128, 128, 8, 8, depth=16)
TILES = (
    Tile(32, 32, 4, 4, depth=64, teams=4),
    Tile(32, 32, 4, 4, depth=8),
    Tile(32, 32, 4, 4, depth=32, teams=4),
    Tile(16, 64, 4, 4, depth=8),
    Tile(64, 64, 4, 4, depth=16),
    Tile(64, 128, 4, 8, depth=16),
    LARGE,
)
LAST_RESORT = Tile(16, 16, 4, 4, depth=4)  # for a device whose groups are too small for any other


class Plan(NamedTuple):
    tile: Tile
    parts: int  # of k, each with work-groups of its own

    def jobs(self, sizes: ProductSizes) -> int:
        """Count the work-groups."""
        tiles = ceil_div(sizes.rows, self.tile.rows) * ceil_div(sizes.columns, self.tile.columns)
        return sizes.groups * tiles * self.parts

    def slices(self, sizes: ProductSizes) -> int:
        return ceil_div(sizes.depth, self.tile.depth * self.parts)

    def instructions(self, sizes: ProductSizes) -> float:
        """Estimate those of one work-item."""
        tile = self.tile
        fetches = tile.depth * (tile.rows + tile.columns) / tile.items
        step = tile.block + tile.block_rows + tile.block_columns
        each_slice = step * tile.depth / tile.teams + 6 * fetches + 30
        return self.slices(sizes) * each_slice + 20 * tile.block / tile.teams + 200

    def cycles(self, sizes: ProductSizes, device: Device) -> float:
        lanes, instructions = capacity.lanes(device), self.instructions(sizes)
        when_full = instructions * self.jobs(sizes) * self.tile.items / lanes
        when_thin = 2 * instructions + _FETCH_CYCLES * self.slices(sizes)
        adding = LAUNCH_CYCLES + 2 * self.parts * sizes.results * MOVE_CYCLES / lanes
        return LAUNCH_CYCLES + max(when_full, when_thin) + (adding if self.parts > 1 else 0)

    def jobs_per_launch(self, sizes: ProductSizes, device: Device) -> int:
        each = self.instructions(sizes) * self.tile.items
        return max(int(_LONGEST_LAUNCH * capacity.lanes(device) / each), 1)


def multiply(
    c: View,
    a: View,
    b: View,
    product: Product,
    accumulate: bool,
    epilogue: Epilogue,
    channels_are_rows: bool = True,
) -> None:
    """Set c to the product, or add to it. The epilogue's channels are c's rows, or its columns."""
    device, told = current(), arguments_for(product)
    sizes = told.sizes
    quads = told.quads and a.offset % 4 == b.offset % 4 == 0
    strided = (c, a, b, *epilogue.sides)  # the sides lie as c does

    def program_of(plan: Plan) -> Program:
        return plan.tile.program.specialised(QUADS=quads)

    def run(plan: Plan) -> None:
        program, group, parts = program_of(plan), plan.tile.items, plan.parts
        result = (c, *told.result, parts, accumulate, channels_are_rows, *epilogue)
        jobs, most = plan.jobs(sizes), plan.jobs_per_launch(sizes, device)
        with scratch(parts, sizes.results) if parts > 1 else contextlib.nullcontext() as partial:
            for first in range(0, jobs, most):
                items = min(most, jobs - first) * group
                arguments = (partial, first, a, b, *told.operands, *result)
                program.launch("multiply", items, *arguments, group=group, strided=strided)
            if partial:
                program.launch("add_parts", sizes.results, partial, *result, strided=strided)

    def builds_for_its_group(plan: Plan) -> bool:
        """A kernel that needs many registers may be allowed a smaller group than the device is."""
        return program_of(plan).largest_group("multiply") >= plan.tile.items

    plans = plans_for(sizes, device)
    tuning.run_best((*told.key, quads), plans, run, builds_for_its_group)


@functools.lru_cache(maxsize=4096)
def plans_for(sizes: ProductSizes, device: Device) -> tuple[Plan, ...]:
    """List the plans that the device has room for, the one that should be fastest first."""

    def cycles(plan: Plan) -> float:
        return plan.cycles(sizes, device)

    def plan_with(tile: Tile) -> Plan:
        slices, fewest = ceil_div(sizes.depth, tile.depth), ceil_div(sizes.depth, _LONGEST_PART)
        most = max(sizes.depth // _SHORTEST_PART // fewest, 1)
        wanted = (fewest << doublings for doublings in range(most.bit_length()))
        # Parts are whole slices, and none may be left empty.
        return min((Plan(tile, ceil_div(slices, ceil_div(slices, n))) for n in wanted), key=cycles)

    tiles = [tile for tile in TILES if _fits(tile, device)]
    return (*sorted(map(plan_with, tiles), key=cycles), plan_with(LAST_RESORT))


def _fits(tile: Tile, device: Device) -> bool:
    if tile.needs_many_registers and not capacity.build_of(device).has_many_registers:
        return False
    handle = device.handle
    return tile.items <= handle.max_work_group_size and tile.local_bytes <= handle.local_mem_size
