"""Softmax over the middle axis of outer x classes x inner views."""

from minicaffe.device import Program, View, current, scratch
from minicaffe.ops.map import Map
from minicaffe.ops.pieces import ceil_div
from minicaffe.ops.reduce import Reduce, dot, maximum
from minicaffe.ops.strided import spread

_STRIP = 512
_CPU = Program("softmax_cpu.cl", WIDE=True, STRIP=_STRIP)
_SUM_OF_POWERS = Reduce("vexp(x - peak)")
_PROBABILITY = Map("y = vexp(x - peak) / sum")
_GRADIENT = Map("dx = y * (dy - mean)")


def softmax(y: View, x: View) -> None:
    outer, classes, inner = x.shape
    if not x.count:
        return
    if not current().cpu_kernels:
        with scratch(outer, 1, inner) as peak, scratch(outer, 1, inner) as total:
            peaks_and_sums(peak, total, x)
            _PROBABILITY(y=y, x=x, peak=peak, sum=total)
    elif inner == 1:
        span, items, _ = spread(outer, max(4096 // classes, 1))
        _CPU.launch("softmax_rows", items, y, x, outer, span, classes, group=1)
    else:
        jobs = outer * ceil_div(inner, _STRIP)
        span, items, _ = spread(jobs, 1)
        _CPU.launch("softmax_strips", items, y, x, jobs, span, classes, inner, group=1)


def peaks_and_sums(peaks: View, sums: View, x: View) -> None:
    """Find what makes exp(x - peak) / sum a softmax, over the axes on which those have size 1."""
    maximum(peaks, x=x)
    _SUM_OF_POWERS(sums, x=x, peak=peaks)


def softmax_gradient(dx: View, dy: View, y: View) -> None:
    with scratch(y.shape[0], 1, y.shape[2]) as mean:
        dot(mean, x=dy, y=y)
        _GRADIENT(dx=dx, y=y, dy=dy, mean=mean)
