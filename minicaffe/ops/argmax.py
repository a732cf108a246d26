"""The largest values along an axis, and their places."""

from minicaffe.device import Program, View, current
from minicaffe.ops.strided import group_for

_PROGRAM = Program("argmax.cl")
_LONG_ROW = 128  # which a work-group of a GPU shares


def top_k(places: View | None, values: View | None, x: View) -> None:
    """x is outer x length x inner. The results are outer x k x inner, and dense but for axis 0."""
    result = places or values
    assert result is not None
    outer, length, inner = x.shape
    sizes = (outer * inner, length, inner, result.shape[1], result.strides[0])
    is_shared = length >= _LONG_ROW and not current().cpu_kernels
    group = group_for(_PROGRAM, "top_k", length if is_shared else 1)
    team = group if is_shared else 1
    items, results = outer * inner * team, (places, values)
    _PROGRAM.launch("top_k", items, *results, x, *sizes, team, group=group, strided=results)
