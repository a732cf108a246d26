"""Describes a product to kernels_cl/product_gpu.cl, chooses its tile, and launches it."""

import contextlib
import functools
import math
from typing import NamedTuple

from minicaffe.device import Device, Program, View, current, scratch
from minicaffe.ops import tuning
from minicaffe.ops.epilogue import Epilogue
from minicaffe.ops.sizes import ceil_div

DEPTH = 8
_LEAST_SHARE = 128  # values of k that are worth a work-group of their own
_RESIDENT_ITEMS = 512  # what a compute unit needs at once to hide the latency of memory
_PROGRAM = Program("product_gpu.cl", LANES=1, DEPTH=DEPTH)

Digits = tuple[int, int, int]


class Product(NamedTuple):
    """Sizes, and for each operand its first value's place and its strides."""

    groups: int
    rows: int
    columns: Digits
    depth: Digits
    a: tuple[int, ...]  # start, group, row, k's digits
    b: tuple[int, ...]  # start, group, k's digits, the column's digits
    c: tuple[int, ...]  # start, group, row, the column's digits
    # b's plane: height, width, the first point, and the steps of k's and the column's last digits
    plane: tuple[int, ...] = (1, 1, 0, 0, 0, 0, 0, 0)


class Tile(NamedTuple):
    rows: int
    columns: int
    block_rows: int
    block_columns: int

    @property
    def items(self) -> int:
        return self.rows * self.columns // (self.block_rows * self.block_columns)

    @property
    def local_bytes(self) -> int:
        return 4 * DEPTH * (self.rows + self.columns + 8)

    @property
    def program(self) -> Program:
        return _PROGRAM.specialised(**{name.upper(): n for name, n in zip(self._fields, self)})

    def count_in(self, product: Product) -> int:
        across = ceil_div(math.prod(product.columns), self.columns)
        return product.groups * ceil_div(product.rows, self.rows) * across


TILES = (
    Tile(32, 32, 4, 4),
    Tile(16, 64, 4, 4),
    Tile(64, 64, 4, 4),
    Tile(32, 128, 4, 8),
    Tile(64, 128, 8, 8),
    Tile(128, 128, 8, 8),
)
LAST_RESORT = Tile(16, 16, 4, 4)  # for a device whose groups are too small for any other


class Plan(NamedTuple):
    tile: Tile
    parts: int


def multiply(
    c: View,
    a: View,
    b: View,
    product: Product,
    accumulate: bool,
    epilogue: Epilogue,
    channels_are_rows: bool = True,
) -> None:
    fields, a_along, b_along = _layout(product)

    def run(plan: Plan) -> None:
        tile, parts = plan
        result = (c, fields, parts, accumulate, channels_are_rows, *epilogue)
        count = product.groups * product.rows * math.prod(product.columns)
        items = tile.count_in(product) * parts * tile.items
        with scratch(parts, count) if parts > 1 else contextlib.nullcontext() as partial:
            operands = (partial, a, b, a_along, b_along)
            tile.program.launch("multiply", items, *operands, *result, group=tile.items)
            if partial:
                tile.program.launch("add_parts", count, partial, *result)

    tuning.run_best(fields, plans_for(product, current()), run, _builds_for_its_group)


@functools.lru_cache(maxsize=4096)
def _layout(product: Product) -> tuple[tuple[int, ...], bool, bool]:
    """Return the struct's fields, and whether a and b are best fetched along k."""
    groups, rows, columns, depth, a, b, c, plane = product
    fields = (groups, rows, *columns, *depth, *a, *b, *c, *plane)
    a_along = _finest(depth, a[3:]) < _finest((1, 1, rows), a[:3])
    b_along = _finest(depth, b[2:5]) < _finest(columns, b[5:])
    return fields, a_along, b_along


def _finest(sizes: Digits, strides: tuple[int, ...]) -> float:
    """Return how far apart neighbours lie. Of two equal steps, the longer run counts as finer."""
    steps = [abs(stride) + 1 / size for size, stride in zip(sizes, strides) if size > 1]
    return steps[-1] if steps else math.inf


@functools.lru_cache(maxsize=4096)
def plans_for(product: Product, device: Device) -> tuple[Plan, ...]:
    """List the plans that the device has room for, the one that should be fastest first."""
    depth, resident = math.prod(product.depth), device.compute_units * _RESIDENT_ITEMS

    def plan_with(tile: Tile) -> Plan:
        wanted = resident // (tile.count_in(product) * tile.items)
        return Plan(tile, max(min(wanted, depth // _LEAST_SHARE), 1))

    def instructions(plan: Plan) -> float:
        tile, parts = plan
        block = tile.block_rows * tile.block_columns
        fetches = (tile.rows + tile.columns) / tile.items
        step = block + tile.block_rows + tile.block_columns + 6 * fetches + 4
        waves = max(tile.count_in(product) * parts * tile.items / resident, 1)
        return waves * (step * depth / parts + 20 * block)

    limits = device.handle.max_work_group_size, device.handle.local_mem_size
    tiles = [tile for tile in TILES if tile.items <= limits[0] and tile.local_bytes <= limits[1]]
    return (*sorted(map(plan_with, tiles), key=instructions), plan_with(LAST_RESORT))


def _builds_for_its_group(plan: Plan) -> bool:
    """A kernel that needs many registers may be allowed a smaller group than the device is."""
    return plan.tile.program.largest_group("multiply") >= plan.tile.items
