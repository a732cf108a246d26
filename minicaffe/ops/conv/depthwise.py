"""Launches kernels_cl/conv/depthwise.cl."""

from minicaffe.device import Device, Program, View, current
from minicaffe.ops import row_walk
from minicaffe.ops.conv.algorithm import Algorithm, in_parts
from minicaffe.ops.epilogue import NOTHING, Epilogue
from minicaffe.ops.geometry import Geometry
from minicaffe.ops.pieces import ceil_div
from minicaffe.ops.strided import group_for, parts_for, spread

_MOST_TAPS = 4096  # whose sums a CPU's work-item has room for
_WIDE_FILTER = 16  # taps, as over word vectors
_PROGRAM = Program("depthwise.cl", MOST_TAPS=_MOST_TAPS)


class Depthwise(Algorithm):
    def suits(self, g: Geometry, device: Device) -> bool:
        return g.is_depthwise and g.taps <= _MOST_TAPS

    def forward(self, y: View, x: View, weights: View, g: Geometry, epilogue: Epilogue) -> None:
        _filter(y, x, weights, g, epilogue, flipped=False)

    def data_gradient(self, dx: View, dy: View, weights: View, g: Geometry) -> None:
        if g.is_strided:
            gather_taps(dx, dy, weights, g)
        else:
            _filter(dx, dy, weights, g.reversed(), NOTHING, flipped=True)

    def weight_gradient(self, dw: View, dy: View, x: View, g: Geometry) -> None:
        program, name = row_walk.for_window(_PROGRAM, g), "depthwise_weight_gradient"
        if current().cpu_kernels:
            program.launch(name, g.groups, g, dw, dy, x, group=1)
            return
        # A work-group sums this many rows and columns of taps: the kernel's ROWS and COLUMNS.
        columns = g.kernel_w if row_walk.is_small(g) else 1
        rows = 3 if columns == 3 else 1
        jobs = g.groups * ceil_div(g.kernel_h, rows) * (g.kernel_w // columns)
        group = group_for(program, name, g.images * g.out_pixels)
        parts = parts_for(jobs, group, g.images * g.out_pixels)
        with in_parts(dw, parts) as target:
            program.launch(name, jobs * parts * group, g, target, dy, x, parts, group=group)


def _filter(
    y: View, x: View, weights: View, g: Geometry, epilogue: Epilogue, flipped: bool
) -> None:
    planes = (g.images * g.groups, g.out_height, g.out_width)
    row_walk.walk(_PROGRAM, "depthwise", g, planes, y, x, weights, flipped, *epilogue)


def gather_taps(dx: View, dy: View, weights: View | None, g: Geometry) -> None:
    """Sum what each input's outputs send back. Without weights, dy has a plane for each tap."""
    planes = g.images * g.groups
    is_sparse = g.stride_w > 2 or g.kernel_w > max(g.out_width, _WIDE_FILTER)
    if is_sparse and current().cpu_kernels:
        span, items, _ = spread(planes * g.height, ceil_div(2048, g.width))
        program = row_walk.for_window(_PROGRAM, g)
        program.launch("scatter_taps", items, span, g, dx, dy, weights, group=1)
    else:
        row_walk.walk(_PROGRAM, "gather_taps", g, (planes, g.height, g.width), dx, dy, weights)
