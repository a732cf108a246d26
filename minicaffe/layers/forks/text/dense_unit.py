"""What a DenseBlock repeats: batch normalisation, a ReLU and a convolution with flipped filters."""

import contextlib
import functools
import weakref
from collections.abc import Iterator, Sequence

from minicaffe.device import View, scratch
from minicaffe.device.derived import packed
from minicaffe.device.view import Shape
from minicaffe.layers.activation import RECTIFIER_GRADIENT
from minicaffe.layers.base import BaseLayer
from minicaffe.ops import conv
from minicaffe.ops.epilogue import NOTHING
from minicaffe.ops.geometry import Geometry
from minicaffe.ops.map import Map, add, assign
from minicaffe.ops.reduce import Reduce, total

EPSILON = 1e-5

_SQUARED_DEVIATION = Reduce("(x - mean) * (x - mean)")
_AVERAGE = Map("y = kept * y / (counter == 0.0f ? 1.0f : counter) + share * latest")
_FOLD = Map(
    "const vec divisor = counter == 0.0f ? 1.0f : counter; mean = centre / divisor;"
    "inverse = 1.0f / vsqrt(spread / divisor + epsilon)"
)
_ACTIVATE = Map("y = vmax((x - mean) * inverse * scale + bias, 0.0f)")
_SCALE_GRADIENT = Reduce("dy * (x - mean) * inverse")
_GRADIENT = Map("dx += scale * inverse * (dy - share * (dbias + dscale * (x - mean) * inverse))")


class DenseUnit:
    """Its input x may have any strides. `backward` works the activations out again, to save memory.

    Its parameters are those of `block` with the numbers `filters` and `norm`: a scale, a bias, a
    mean and a variance. `share` is that of the latest batch in those two.
    """

    def __init__(self, block: BaseLayer, filters: int, norm: Sequence[int], share: float) -> None:
        self._block: BaseLayer = weakref.proxy(block)  # a cycle would keep a dropped net's memory
        self._numbers, self._share = (filters, *norm), share
        self._mean, self._inverse = (View.zeros(*self.params[1].shape) for _ in range(2))

    @property
    def params(self) -> list[View]:
        return [self._block.blobs[number].values for number in self._numbers]

    @property
    def filters(self) -> View:
        return self.params[0]

    def output_shape(self, x: View) -> Shape:
        return x.shape[0], self.filters.shape[0], *x.shape[2:]

    def take_statistics(self, x: View) -> None:
        """Take the stored ones, or in TRAIN those of x, which then join the stored ones."""
        mean, variance = self.params[3:]
        counter, count = self._block.blobs[-1].values, x.count // x.shape[1]
        fold = functools.partial(_FOLD, mean=self._mean, inverse=self._inverse, epsilon=EPSILON)
        if not (self._block.training and count):
            fold(centre=mean, spread=variance, counter=counter)
            return
        with scratch(*mean.shape) as centre, scratch(*mean.shape) as spread:
            total(centre, scale=1 / count, x=x)
            _SQUARED_DEVIATION(spread, scale=1 / count, x=x, mean=centre)
            fold(centre=centre, spread=spread, counter=0)
            share, unbiased = self._share, count / max(count - 1, 1)
            _AVERAGE(y=mean, latest=centre, counter=counter, kept=1 - share, share=share)
            _AVERAGE(
                y=variance, latest=spread, counter=counter, kept=1 - share, share=share * unbiased
            )

    def forward(self, y: View, x: View) -> None:
        with self._activated(x) as active, self._flipped() as filters:
            conv.forward(y, active, filters, self._geometry(x), NOTHING)

    def backward(self, dx: View, dy: View, x: View) -> None:
        """Add to dx, and to the parameters' gradients."""
        with self._activated(x) as active, scratch(*x.shape) as dactive:
            if grads := self._block.param_grads(self._numbers[0]):
                with scratch(*grads.shape) as flipped:
                    assign(flipped, 0)
                    conv.weight_gradient(flipped, dy, active, self._geometry(x))
                    add(grads, grads, flipped[:, :, ::-1, ::-1])
            with self._flipped() as filters:
                conv.data_gradient(dactive, dy, filters, self._geometry(x))
            RECTIFIER_GRADIENT(dx=dactive, dy=dactive, side=active, slope=0)
            self._back_through_norm(dx, dactive, x)

    def _back_through_norm(self, dx: View, dy: View, x: View) -> None:
        scale = self.params[1]
        known = {"dy": dy, "x": x, "mean": self._mean, "inverse": self._inverse}
        share = x.shape[1] / x.count if self._block.training and x.count else 0
        with scratch(*scale.shape) as dscale, scratch(*scale.shape) as dbias:
            _SCALE_GRADIENT(dscale, **known)
            total(dbias, x=dy)
            _GRADIENT(dx=dx, scale=scale, dscale=dscale, dbias=dbias, share=share, **known)
            for number, found in zip(self._numbers[1:], (dscale, dbias)):
                if grads := self._block.param_grads(number):
                    add(grads, grads, found)

    @contextlib.contextmanager
    def _activated(self, x: View) -> Iterator[View]:
        scale, bias = self.params[1:3]
        with scratch(*x.shape) as y:
            _ACTIVATE(y=y, x=x, mean=self._mean, inverse=self._inverse, scale=scale, bias=bias)
            yield y

    def _flipped(self) -> contextlib.AbstractContextManager[View]:
        filters = self.filters
        backwards = filters[:, :, ::-1, ::-1]
        return packed(filters, "flipped", filters.shape, lambda target: assign(target, backwards))

    def _geometry(self, x: View) -> Geometry:
        (images, channels, *size), (outputs, _, *kernel) = x.shape, self.filters.shape
        return Geometry.of(
            images=images,
            groups=1,
            channels=channels,
            outputs=outputs,
            size=size,
            out_size=size,
            kernel=kernel,
            pad=[side // 2 for side in kernel],
        )
