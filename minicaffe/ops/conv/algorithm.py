"""What every way of computing a convolution offers, and what several share."""

import contextlib
from collections.abc import Iterator

from minicaffe.device import Device, View, scratch
from minicaffe.ops.epilogue import Epilogue
from minicaffe.ops.geometry import Geometry
from minicaffe.ops.reduce import total
from minicaffe.plan.traits import Layout


class Algorithm:
    """It packs its own weights, and borrows its scratch from the arena.

    Weights are outputs x channels x kernel_h x kernel_w. Gradients are always dense.
    """

    def suits(self, g: Geometry, device: Device) -> bool:
        raise NotImplementedError

    def layout(self, g: Geometry) -> Layout:
        """Say how the views of `forward` may lie."""
        return Layout.DENSE

    def forward(self, y: View, x: View, weights: View, g: Geometry, epilogue: Epilogue) -> None:
        raise NotImplementedError

    def data_gradient(self, dx: View, dy: View, weights: View, g: Geometry) -> None:
        raise NotImplementedError

    def weight_gradient(self, dw: View, dy: View, x: View, g: Geometry) -> None:
        """Add to dw."""
        raise NotImplementedError


@contextlib.contextmanager
def in_parts(dw: View, parts: int) -> Iterator[View]:
    """Lend the target of a kernel that sums a weight gradient in parts.

    A single part adds to dw itself. Several each write a gradient, and those are then added to dw.
    """
    if parts == 1:
        yield dw
        return
    with scratch(parts, dw.count) as partial:
        yield partial
        total(dw.reshape(-1), accumulate=True, x=partial)
