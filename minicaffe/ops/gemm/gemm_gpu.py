"""A matrix product on a GPU: few_rows_gpu.cl for a small batch, or else in tiles."""

from minicaffe.device import Program, View
from minicaffe.ops.epilogue import Epilogue
from minicaffe.ops.gemm.product_gpu import multiply
from minicaffe.ops.gemm.product_operands import of_matrices
from minicaffe.ops.pieces import ceil_div, power_of_two_within

_FEW_ROWS = 8  # more fill half of a tile
_LONGEST_SUM = 2**16  # longer ones need cutting into parts
_ROWS_AT_ONCE, _LARGEST_GROUP = 4, 256
_NEIGHBOURS = 16  # floats that make a read from main memory worth its while
FEW_ROWS = Program("few_rows_gpu.cl", LANES=1, ROWS=_ROWS_AT_ONCE, LARGEST_GROUP=_LARGEST_GROUP)


def gemm(c: View, a: View, b: View, accumulate: bool, epilogue: Epilogue) -> None:
    rows, depth = a.shape
    if rows <= _FEW_ROWS and depth <= _LONGEST_SUM:
        _multiply_few_rows(c, a, b, accumulate, epilogue)
    else:
        product = of_matrices(c[None,], a[None,], b[None,])
        multiply(c, a, b, product, accumulate, epilogue, channels_are_rows=False)


def _multiply_few_rows(c: View, a: View, b: View, accumulate: bool, epilogue: Epilogue) -> None:
    (rows, depth), columns = a.shape, b.shape[1]
    group = power_of_two_within(min(FEW_ROWS.largest_group("multiply_few_rows"), _LARGEST_GROUP))
    along = abs(b.strides[0]) < abs(b.strides[1]) or columns == 1
    # Each work-item should have a few terms to add, and neighbours should read neighbours.
    most = group if along else group // _NEIGHBOURS
    sharers = power_of_two_within(max(min(depth // 4, most), 1))
    jobs = ceil_div(rows, _ROWS_AT_ONCE) * ceil_div(columns, group // sharers)
    operands = (a, b, (*a.strides, *b.strides), (rows, columns, depth, c.strides[0]))
    arguments = (c, *operands, sharers, along, accumulate, *epilogue)
    FEW_ROWS.launch("multiply_few_rows", jobs * group, *arguments, group=group, strided=(c, a, b))
