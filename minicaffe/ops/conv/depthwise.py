"""Launches kernels_cl/conv/depthwise.cl."""

from typing import cast

from minicaffe.device import Device, Program, View, current, scratch
from minicaffe.ops import row_walk
from minicaffe.ops.conv.algorithm import Algorithm
from minicaffe.ops.epilogue import NOTHING, Epilogue
from minicaffe.ops.geometry import Geometry
from minicaffe.ops.pieces import ceil_div
from minicaffe.ops.reduce import total
from minicaffe.ops.strided import group_for, parts_for

_MOST_TAPS = 4096
_PROGRAM = Program("depthwise.cl", MOST_TAPS=_MOST_TAPS)


class Depthwise(Algorithm):
    def suits(self, g: Geometry, device: Device) -> bool:
        return g.is_depthwise and g.taps <= _MOST_TAPS

    def forward(self, y: View, x: View, weights: View, g: Geometry, epilogue: Epilogue) -> None:
        planes = (g.images * g.groups, g.out_height, g.out_width)
        row_walk.walk(_PROGRAM, "depthwise", g, planes, y, x, weights, False, *epilogue)

    def data_gradient(self, dx: View, dy: View, weights: View, g: Geometry) -> None:
        if g.is_strided:
            gather_taps(dx, dy, weights, g)
            return
        planes = (g.images * g.groups, g.height, g.width)
        row_walk.walk(_PROGRAM, "depthwise", g.reversed(), planes, dx, dy, weights, True, *NOTHING)

    def weight_gradient(self, dw: View, dy: View, x: View, g: Geometry) -> None:
        program, name = row_walk.for_window(_PROGRAM, g), "depthwise_weight_gradient"
        if current().cpu_kernels:
            program.launch(name, g.groups, g, dw, dy, x, group=1)
            return
        columns = cast(int, program.defines["KERNEL_W"]) or 1
        jobs = g.groups * ceil_div(g.kernel_h, 3 if columns == 3 else 1) * g.kernel_w // columns
        group = group_for(program, name, g.images * g.out_pixels)
        parts = parts_for(jobs, group, g.images * g.out_pixels)
        if parts == 1:
            program.launch(name, jobs * group, g, dw, dy, x, 1, group=group)
            return
        with scratch(parts, dw.count) as partial:
            program.launch(name, jobs * parts * group, g, partial, dy, x, parts, group=group)
            total(dw.reshape(-1), accumulate=True, x=partial)


def gather_taps(dx: View, dy: View, weights: View | None, g: Geometry) -> None:
    """Without weights, dy has a plane for each tap of each channel."""
    planes = (g.images * g.groups, g.height, g.width)
    row_walk.walk(_PROGRAM, "gather_taps", g, planes, dx, dy, weights)
