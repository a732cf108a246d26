"""Axpy, from squeeze-and-excitation nets."""

from minicaffe.device import View
from minicaffe.layers.base import BaseLayer, Blobs, Flags
from minicaffe.layers.registry import register
from minicaffe.ops.map import Map, assign, multiply
from minicaffe.ops.reduce import dot
from minicaffe.plan.traits import Layout, Traits

_AXPY = Map("y = a * x + z")


@register("Axpy")
class Axpy(BaseLayer):
    """a x + y for the bottoms a, x and y, where a has one value for each image and channel."""

    bottoms = (3, 3)
    traits = Traits(layout=Layout.ANY)

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        a, x, y = bottom
        self.require_shape(x.shape == y.shape, "a second and a third bottom of one shape", x, y)
        fits = len(x.shape) >= 2 and a.shape[:2] == x.shape[:2] and a.around(1)[2] == 1
        self.require_shape(fits, "one factor for each image and channel of the second bottom", a, x)
        self.shape = x.around(1)
        top[0].reshape(x.shape)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        a, x, z = (blob.values for blob in bottom)
        factors = a[(slice(None), slice(None), *[0] * len(a.shape[2:]), *[None] * len(x.shape[2:]))]
        _AXPY(y=top[0].values, a=factors, x=x, z=z)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        a, x, dy = self._planes(bottom[0].values, bottom[1].values, top[0].grads)
        da, dx, dz = self._planes(*(blob.grads for blob in bottom))
        if propagate_down[0]:
            dot(da, x=dy, y=x)
        if propagate_down[1]:
            multiply(dx, dy, a)
        if propagate_down[2]:
            assign(dz, dy)

    def _planes(self, factors: View, *others: View) -> list[View]:
        return [factors.reshape(*self.shape[:2], 1), *(v.reshape(*self.shape) for v in others)]
