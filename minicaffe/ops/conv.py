"""Two-dimensional convolution and its gradients: the choice of algorithm, by geometry and device.

All views are dense and have no offset. Weights are outputs x channels x kernel_h x kernel_w.
"""

from types import ModuleType

from minicaffe.device import View, current
from minicaffe.ops import conv_cpu, conv_gpu, depthwise
from minicaffe.ops.epilogue import Epilogue
from minicaffe.ops.gemm import gemm
from minicaffe.ops.geometry import Geometry


def forward(y: View, x: View, weights: View, g: Geometry, epilogue: Epilogue) -> None:
    if _is_product(g):
        gemm(_rows(y, g), _rows(x, g), weights.reshape(g.outputs, -1).T, epilogue=epilogue)
    elif y.count:
        _algorithm(g).forward(y, x, weights, g, epilogue)


def forward_both(
    y: View, linear: View, x: View, weights: View, g: Geometry, epilogue: Epilogue
) -> None:
    """Also set `linear` to the values before the epilogue's rectifier, which is a plain slope.

    The convolutions that are bound by memory store both at once, and so save a pass.
    """
    algorithm = _algorithm(g) if y.count and not _is_product(g) else None
    if algorithm is depthwise or (algorithm is conv_cpu and conv_cpu.uses_strips(g)):
        algorithm.forward(y, x, weights, g, epilogue, linear)
    else:
        forward(linear, x, weights, g, epilogue._replace(slope=1.0))
        Epilogue(slope=epilogue.slope).apply(y, linear)


def data_gradient(dx: View, dy: View, weights: View, g: Geometry) -> None:
    if _is_product(g):
        gemm(_rows(dx, g), _rows(dy, g), weights.reshape(g.outputs, -1))
    elif dx.count:
        _algorithm(g).data_gradient(dx, dy, weights, g)


def weight_gradient(dw: View, dy: View, x: View, g: Geometry) -> None:
    """Add to dw."""
    if _is_product(g):
        gemm(dw.reshape(g.outputs, -1), _rows(dy, g).T, _rows(x, g), accumulate=True)
    elif dy.count:
        _algorithm(g).weight_gradient(dw, dy, x, g)


def _is_product(g: Geometry) -> bool:
    """Say whether the one window is the whole image, as in an InnerProduct.

    Small layers are left out: they gain nothing, and an image pyramid's last level would compile.
    """
    covers = (g.kernel_h, g.kernel_w, g.pad_h, g.pad_w) == (g.height, g.width, 0, 0)
    return covers and g.groups == 1 and g.images > 0 and g.outputs * g.channels * g.taps > 2**14


def _rows(view: View, g: Geometry) -> View:
    return view.reshape(g.images, -1)


def _algorithm(g: Geometry) -> ModuleType:
    if depthwise.suits(g):
        return depthwise
    return conv_cpu if current().cpu_kernels and conv_cpu.suits(g) else conv_gpu
