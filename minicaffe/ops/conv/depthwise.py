"""Launches kernels_cl/depthwise.cl."""

from minicaffe.device import Device, Program, View, current
from minicaffe.ops import rows
from minicaffe.ops.conv.algorithm import Algorithm
from minicaffe.ops.epilogue import NOTHING, Epilogue
from minicaffe.ops.geometry import Geometry
from minicaffe.ops.strided import group_for

_MOST_TAPS = 4096
_PROGRAM = Program("depthwise.cl", MOST_TAPS=_MOST_TAPS)


class Depthwise(Algorithm):
    def suits(self, g: Geometry, device: Device) -> bool:
        return g.is_depthwise and g.taps <= _MOST_TAPS

    def forward(self, y: View, x: View, weights: View, g: Geometry, epilogue: Epilogue) -> None:
        planes = (g.images * g.groups, g.out_height, g.out_width)
        rows.walk(_PROGRAM, "depthwise", g, planes, y, x, weights, False, *epilogue)

    def data_gradient(self, dx: View, dy: View, weights: View, g: Geometry) -> None:
        if g.is_strided:
            gather_taps(dx, dy, weights, g)
            return
        planes = (g.images * g.groups, g.height, g.width)
        rows.walk(_PROGRAM, "depthwise", g.reversed(), planes, dx, dy, weights, True, *NOTHING)

    def weight_gradient(self, dw: View, dy: View, x: View, g: Geometry) -> None:
        program = rows.for_window(_PROGRAM, g)
        name, items, group = "depthwise_weight_gradient", g.groups, 1
        if not current().cpu_kernels:
            group = group_for(program, name, g.images * g.out_pixels)
            items *= g.taps * group
        program.launch(name, items, g, dw, dy, x, group=group)


def gather_taps(dx: View, dy: View, weights: View | None, g: Geometry) -> None:
    """Without weights, dy has a plane for each tap of each channel."""
    planes = (g.images * g.groups, g.height, g.width)
    rows.walk(_PROGRAM, "gather_taps", g, planes, dx, dy, weights)
