"""Matrix products. Convolution is built on the other modules of this folder too."""

from minicaffe.device import View, current
from minicaffe.ops.epilogue import NOTHING, Epilogue
from minicaffe.ops.gemm import gemm_cpu, gemm_gpu
from minicaffe.ops.map import assign


def gemm(
    c: View, a: View, b: View, *, accumulate: bool = False, epilogue: Epilogue = NOTHING
) -> None:
    """Set c to a b, or add that to it. The epilogue's channels are c's columns.

    All are two-dimensional and may have offsets. The rows of c are contiguous; of a and b, either
    the rows or the columns are, so transposed views cost nothing. With an epilogue, c is dense, has
    no offset, and is not added to.
    """
    if c.count and a.count:
        family = gemm_cpu if current().cpu_kernels else gemm_gpu
        family.gemm(c, a, b, accumulate, epilogue)
    elif not accumulate:
        assign(c, 0)
        epilogue.apply(c, c)
