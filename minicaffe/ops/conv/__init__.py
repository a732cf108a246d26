"""Two-dimensional convolution and its gradients: the choice of algorithm, by geometry and device.

On a CPU the image's size has next to no say, so that a new size compiles nothing.
"""

import functools

from minicaffe.device import Device, View, current
from minicaffe.ops.conv import pixels_cpu, tiled_cpu
from minicaffe.ops.conv.algorithm import Algorithm
from minicaffe.ops.conv.depthwise import Depthwise
from minicaffe.ops.conv.implicit_gpu import ImplicitProduct
from minicaffe.ops.conv.whole_image import WholeImage
from minicaffe.ops.conv.winograd_gpu import Winograd
from minicaffe.ops.epilogue import Epilogue
from minicaffe.ops.geometry import Geometry
from minicaffe.plan.traits import Layout

# The first that suits is taken, and the last suits everything. Those in DENSE take dense views in
# all three passes. FASTEST puts before them those that run forward on channels-last views.
_WHOLE_IMAGE = WholeImage()
DENSE = (_WHOLE_IMAGE, Depthwise(), *tiled_cpu.ALGORITHMS, Winograd(), ImplicitProduct())
FASTEST = (_WHOLE_IMAGE, *pixels_cpu.ALGORITHMS, *DENSE)


@functools.lru_cache(maxsize=4096)
def choose(algorithms: tuple[Algorithm, ...], g: Geometry, device: Device) -> Algorithm:
    return next(algorithm for algorithm in algorithms if algorithm.suits(g, device))


def layout(g: Geometry) -> Layout:
    """Say how `forward` would like its views to lie. It always takes plain ones too."""
    return choose(FASTEST, g, current()).layout(g)


def forward(y: View, x: View, weights: View, g: Geometry, epilogue: Epilogue) -> None:
    if y.count:
        algorithms = FASTEST if _are_channels_last(y, x, g, epilogue) else DENSE
        choose(algorithms, g, current()).forward(y, x, weights, g, epilogue)


def data_gradient(dx: View, dy: View, weights: View, g: Geometry) -> None:
    if dx.count:
        choose(DENSE, g, current()).data_gradient(dx, dy, weights, g)


def weight_gradient(dw: View, dy: View, x: View, g: Geometry) -> None:
    """Add to dw."""
    if dy.count:
        choose(DENSE, g, current()).weight_gradient(dw, dy, x, g)


def _are_channels_last(y: View, x: View, g: Geometry, epilogue: Epilogue) -> bool:
    if y.shape != (g.images, g.groups * g.outputs, g.out_height, g.out_width):
        return False
    takes_x = x.pitch or (x.is_plain and layout(g) is Layout.INTO_PIXELS)
    return bool(takes_x) and all(view.pitch for view in (y, *epilogue.sides))
