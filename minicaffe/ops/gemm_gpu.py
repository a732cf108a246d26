"""A matrix product as the simplest case of kernels_cl/product_gpu.cl."""

from minicaffe.device import View
from minicaffe.ops.epilogue import Epilogue
from minicaffe.ops.product_gpu import Product, multiply


def gemm(c: View, a: View, b: View, accumulate: bool, epilogue: Epilogue) -> None:
    (rows, depth), columns = a.shape, b.shape[1]
    product = Product(
        groups=1,
        rows=rows,
        columns=(1, 1, columns),
        depth=(1, 1, depth),
        a=(0, 0, a.strides[0], 0, 0, a.strides[1]),
        b=(0, 0, 0, 0, b.strides[0], 0, 0, b.strides[1]),
        c=(0, 0, c.strides[0], 0, 0, 1),
    )
    multiply(c, a, b, product, accumulate, epilogue, channels_are_rows=False)
