"""A convolution whose one window is the whole image, which is an InnerProduct."""

from minicaffe.device import Device, View
from minicaffe.ops.conv.algorithm import Algorithm
from minicaffe.ops.epilogue import Epilogue
from minicaffe.ops.gemm import gemm
from minicaffe.ops.geometry import Geometry


class WholeImage(Algorithm):
    def suits(self, g: Geometry, device: Device) -> bool:
        """Small layers gain nothing, and an image pyramid's last level would have to compile."""
        covers = (g.kernel_h, g.kernel_w, g.pad_h, g.pad_w) == (g.height, g.width, 0, 0)
        return covers and g.groups == 1 and g.outputs * g.channels * g.taps > 2**14

    def forward(self, y: View, x: View, weights: View, g: Geometry, epilogue: Epilogue) -> None:
        gemm(_rows(y, g), _rows(x, g), weights.reshape(g.outputs, -1).T, epilogue=epilogue)

    def data_gradient(self, dx: View, dy: View, weights: View, g: Geometry) -> None:
        gemm(_rows(dx, g), _rows(dy, g), weights.reshape(g.outputs, -1))

    def weight_gradient(self, dw: View, dy: View, x: View, g: Geometry) -> None:
        gemm(dw.reshape(g.outputs, -1), _rows(dy, g).T, _rows(x, g), accumulate=True)


def _rows(view: View, g: Geometry) -> View:
    return view.reshape(g.images, -1)
