"""Normalisation by a batch's own statistics. Views are images x channels x inner."""

from typing import Any, NamedTuple

from minicaffe.device import Program, View, current, scratch
from minicaffe.ops.epilogue import Epilogue
from minicaffe.ops.pieces import ceil_div
from minicaffe.ops.strided import group_for, parts_for

_CPU_PART = 2**14  # values that one float may sum before rounding shows
_CPU = Program("batch_norm_cpu.cl", WIDE=True, BLOCK=_CPU_PART)
_GPU = Program("batch_norm_gpu.cl", LANES=1)
_LEAST_INNER = 8  # for the CPU's kernels, whose lanes run along it
_MOST_PARTS = 256
_UNUSED = View.zeros(1)  # and not null, which llvmpipe would load from


class Running(NamedTuple):
    """Statistics of earlier batches. Each becomes `decay` times itself, plus this batch's.

    This batch's are multiplied by `of_mean` and `of_variance` first, and its weight is 1.
    """

    mean: View | None = None
    variance: View | None = None
    weight: View = _UNUSED
    decay: float = 0
    of_mean: float = 0
    of_variance: float = 0


def normalise(
    y: View,
    x: View,
    mean: View,
    variance: View,
    epsilon: float,
    then: Epilogue,
    running: Running | None = None,
) -> None:
    """Find each channel's statistics, and set y to the epilogue of the normalised values."""
    _launch("normalise", (y, x), (epsilon, mean, variance, *(running or Running()), *then))


def normalise_gradient(
    dx: View,
    dy: View,
    normal: View,
    variance: View,
    epsilon: float,
    then: Epilogue,
    scale_grads: View | None,
    shift_grads: View | None,
) -> None:
    """Take dy back through the epilogue, in place and adding to its gradients, then into dx."""
    views = (dx, dy, scale_grads, shift_grads, normal, variance)
    _launch("normalise_gradient", views, (epsilon, *then.simple))


def _launch(kernel: str, views: tuple[Any, ...], rest: tuple[Any, ...]) -> None:
    images, channels, inner = shape = views[0].shape
    if not views[0].count:
        return
    on_cpu, count = current().cpu_kernels, images * inner
    if on_cpu and inner >= _LEAST_INNER:
        _CPU.launch(kernel, channels, *views, *shape, *rest, group=1)
        return
    group = 1 if on_cpu else group_for(_GPU, kernel, count)
    parts = ceil_div(count, _CPU_PART) if on_cpu else parts_for(channels, group, count)
    parts = ceil_div(count, ceil_div(count, min(parts, _MOST_PARTS)))  # so that none is empty
    with scratch(channels, parts, 2) as partial:
        for is_second in range(min(parts, 2)):
            arguments = (*views, partial, is_second, *shape, parts, *rest)
            _GPU.launch(kernel, channels * parts * group, *arguments, group=group)
