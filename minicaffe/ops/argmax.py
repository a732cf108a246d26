"""The largest values along an axis, and their places."""

from minicaffe.device import Program, View

_PROGRAM = Program("argmax.cl")


def top_k(places: View | None, values: View | None, x: View) -> None:
    """x is outer x length x inner. The results are outer x k x inner, and dense but for axis 0."""
    result = places or values
    assert result is not None
    outer, length, inner = x.shape
    sizes = (outer * inner, length, inner, result.shape[1], result.strides[0])
    _PROGRAM.launch("top_k", outer * inner, places, values, x, *sizes)
