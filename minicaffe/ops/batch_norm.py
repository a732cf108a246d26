"""Normalisation by a batch's own statistics. Views are images x channels x inner."""

from minicaffe.device import Program, View, current, scratch
from minicaffe.ops.epilogue import Epilogue
from minicaffe.ops.map import Map, add, multiply
from minicaffe.ops.reduce import Reduce, dot, total

_CPU = Program("batch_norm_cpu.cl", WIDE=True)
_SQUARED_DEVIATION = Reduce("(x - mean) * (x - mean)")
_NORMALISE = Map("y = (x - mean) / vsqrt(variance + epsilon)")
_THROUGH_RECTIFIER = Map("dy = normal * scale + shift > 0.0f ? dy : slope * dy")
_GRADIENT = Map("dx = (dy - share * scale * (sum + product * normal)) / vsqrt(variance + epsilon)")
_ONE, _ZERO = View.of([1]), View.of([0])


def _suits_cpu_kernel(x: View) -> bool:
    return current().cpu_kernels and x.shape[2] >= 8


def normalise(y: View, x: View, mean: View, variance: View, epsilon: float, then: Epilogue) -> None:
    """Find each channel's statistics, and set y to the epilogue of the normalised values."""
    if not x.count:
        return
    if _suits_cpu_kernel(x):
        arguments = (y, mean, variance, x, *x.shape, epsilon, *then)
        _CPU.launch("normalise", x.shape[1], *arguments, group=1)
        return
    share, mean, variance = x.shape[1] / x.count, _column(mean), _column(variance)
    total(mean, scale=share, x=x)
    _SQUARED_DEVIATION(variance, scale=share, x=x, mean=mean)
    normal = then.raw.reshape(*x.shape) if then.raw else y
    _NORMALISE(y=normal, x=x, mean=mean, variance=variance, epsilon=epsilon)
    then._replace(raw=None).apply(y, normal)


def normalise_gradient(
    dx: View,
    dy: View,
    normal: View,
    variance: View,
    epsilon: float,
    then: Epilogue,
    scale_grads: View | None,
    shift_grads: View | None,
) -> None:
    """Take dy back through the epilogue, in place and adding to its gradients, then into dx."""
    if not dy.count:
        return
    if _suits_cpu_kernel(dy):
        arguments = (dx, dy, scale_grads, shift_grads, normal, variance, *dy.shape, epsilon)
        _CPU.launch("normalise_gradient", dy.shape[1], *arguments, *then.simple, group=1)
        return
    scale, shift = _column(then.scale or _ONE), _column(then.shift or _ZERO)
    if not then.is_linear:
        _THROUGH_RECTIFIER(dy=dy, normal=normal, scale=scale, shift=shift, slope=then.slope)
    with scratch(dy.shape[1], 1) as sums, scratch(dy.shape[1], 1) as products:
        total(sums, x=dy)
        dot(products, x=dy, y=normal)
        for grads, found in ((scale_grads, products), (shift_grads, sums)):
            if grads:
                add(_column(grads), _column(grads), found)
        if then.scale:
            multiply(dy, dy, scale)
        _GRADIENT(
            dx=dx,
            dy=dy,
            normal=normal,
            scale=scale,
            sum=sums,
            product=products,
            variance=_column(variance),
            epsilon=epsilon,
            share=dy.shape[1] / dy.count,
        )


def _column(view: View) -> View:
    return view.reshape(-1, 1)
