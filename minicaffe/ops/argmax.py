"""The largest values along an axis, and their places."""

from minicaffe.device import Program, View, current, scratch
from minicaffe.ops.strided import group_for

_PROGRAM = Program("argmax.cl")
_LONG_ROW = 128  # which a work-group of a GPU shares
_MANY = 32  # results, from which a heap replaces one search of the row for each


def top_k(places: View | None, values: View | None, x: View) -> None:
    """x is outer x length x inner. The results are outer x k x inner, and dense but for axis 0."""
    result = places or values
    assert result is not None
    outer, length, inner = x.shape
    rows, k, results = outer * inner, result.shape[1], (places, values)
    arguments = (*results, x, rows, length, inner, k, result.strides[0])
    if k >= _MANY:
        with scratch(rows, k, 2) as heaps:
            _PROGRAM.launch("top_k_by_heap", rows, *arguments, heaps, strided=results)
        return
    is_shared = length >= _LONG_ROW and not current().cpu_kernels
    group = group_for(_PROGRAM, "top_k", length if is_shared else 1)
    team = group if is_shared else 1
    _PROGRAM.launch("top_k", rows * team, *arguments, team, group=group, strided=results)
