"""Launches the kernels of kernels_cl/prepare_weights.cl. Views have a value for each channel."""

from minicaffe.device import Program, View
from minicaffe.ops.strided import spread

PROGRAM = Program("prepare_weights.cl", WIDE=True, TILE=1)

Affine = tuple[View | None, View | None]  # a scale and a shift


def fold_affines(scale: View, shift: View, first: Affine, second: Affine) -> None:
    """Set a scale and a shift to `first` followed by `second`. They may be the first's own."""
    span, items, group = spread(scale.count, 8192)
    PROGRAM.launch(
        "fold_affines", items, scale, shift, *first, *second, scale.count, span, group=group
    )


def normaliser(
    scale: View, shift: View, mean: View, variance: View, weight: View | None, epsilon: float
) -> None:
    span, items, group = spread(scale.count, 8192)
    arguments = (scale, shift, mean, variance, weight, epsilon, scale.count, span)
    PROGRAM.launch("normaliser", items, *arguments, group=group)
