"""Eltwise: the sum, product or maximum of blobs of one shape."""

import itertools

from minicaffe.blob import Blob
from minicaffe.layers.base import BaseLayer, Blobs, Flags
from minicaffe.layers.registry import register
from minicaffe.ops.map import Map, add, multiply, scale
from minicaffe.plan.traits import Layout, Role, Traits
from minicaffe.proto.caffe_pb2 import EltwiseParameter

# Of two equal values the second wins, and among later ones the earlier: Caffe's order.
_FIRST_MAXIMUM = Map("winner = a > b ? 0.0f : 1.0f; y = a > b ? a : b")
_NEXT_MAXIMUM = Map("winner = x > y ? index : winner; y = x > y ? x : y")
_TO_BOTH = Map("second = b * dy; first = a * dy")
_TO_WINNER = Map("dx = winner == index ? dy : 0.0f")


@register("Eltwise")
class Eltwise(BaseLayer):
    """The SUM (weighted by `coeff`), PROD or MAX of its bottoms, value by value.

    A SUM may have one bottom, as in the forks for optical flow.
    """

    bottoms = (1, None)
    option_blocks = ("eltwise_param",)
    traits = Traits(layout=Layout.ANY, in_place=True)

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.eltwise_param
        self.operation = options.operation
        self.require(
            len(bottom) > 1 or self.operation == EltwiseParameter.SUM,
            "takes at least 2 bottom blob(s) for PROD and MAX, but has 1",
        )
        self.coefficients = list(options.coeff) or [1.0] * len(bottom)
        self.require(
            len(self.coefficients) == len(bottom),
            f"has {len(options.coeff)} coeff(s), but needs none or {len(bottom)}",
        )
        if self.operation != EltwiseParameter.SUM and set(self.coefficients) != {1}:
            self.require(self.operation == EltwiseParameter.MAX, "coeff works only with SUM")
            self.warn("coeff has no effect on MAX")
        self.refine(backward_reads=("bottom",) if self.operation == EltwiseParameter.PROD else ())
        if self.operation == EltwiseParameter.SUM and self.coefficients == [1, 1]:
            self.refine(role=Role.SUM)
        self.winner = Blob()

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        for blob in bottom[1:]:
            self.require_shape(blob.shape == bottom[0].shape, "equal shapes", bottom[0], blob)
        top[0].reshape(bottom[0].shape)
        self.winner.reshape(bottom[0].shape)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        if len(bottom) == 1:
            scale(top[0].values, bottom[0].values, self.coefficients[0])
            return
        y, (first, second, *rest) = top[0].values, [blob.values for blob in bottom]
        if self.operation == EltwiseParameter.SUM:
            add(y, first, second, *self.coefficients[:2])
            for x, coefficient in zip(rest, self.coefficients[2:]):
                add(y, y, x, 1, coefficient)
        elif self.operation == EltwiseParameter.PROD:
            multiply(y, first, second)
            for x in rest:
                multiply(y, y, x)
        else:
            _FIRST_MAXIMUM(y=y, winner=self.winner.values, a=first, b=second)
            for index, x in enumerate(rest, 2):
                _NEXT_MAXIMUM(y=y, winner=self.winner.values, x=x, index=index)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        dy = top[0].grads
        wanted = list(itertools.compress(enumerate(bottom), propagate_down))
        if self.operation == EltwiseParameter.SUM and len(wanted) == len(bottom) == 2:
            a, b = self.coefficients
            _TO_BOTH(first=bottom[0].grads, second=bottom[1].grads, dy=dy, a=a, b=b)
            return
        for index, blob in reversed(wanted):  # in place, the first gradient replaces dy
            if self.operation == EltwiseParameter.SUM:
                scale(blob.grads, dy, self.coefficients[index])
            elif self.operation == EltwiseParameter.MAX:
                _TO_WINNER(dx=blob.grads, dy=dy, winner=self.winner.values, index=index)
            else:
                product = dy
                for other in (*bottom[:index], *bottom[index + 1 :]):
                    multiply(blob.grads, product, other.values)
                    product = blob.grads
