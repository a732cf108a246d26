"""Reduction: one number for all the values from an axis on."""

from minicaffe.layers.base import BaseLayer, Blobs, Flags
from minicaffe.layers.registry import register
from minicaffe.ops.map import Map
from minicaffe.ops.reduce import Reduce, total
from minicaffe.proto.caffe_pb2 import ReductionParameter

_SUM = total, Map("dx = a * dy")
_OPERATIONS = {
    ReductionParameter.SUM: _SUM,
    ReductionParameter.MEAN: _SUM,
    ReductionParameter.SUMSQ: (Reduce("x * x"), Map("dx = 2.0f * a * dy * x")),
    ReductionParameter.ASUM: (
        Reduce("vabs(x)"),
        Map("dx = x > 0.0f ? a * dy : x < 0.0f ? -a * dy : 0.0f"),
    ),
}


@register("Reduction")
class Reduction(BaseLayer):
    """`coeff` times the SUM, ASUM, SUMSQ or MEAN of all values from `axis` on."""

    option_blocks = ("reduction_param",)

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.reduction_param
        self.reduce, self.gradient = _OPERATIONS[options.operation]
        self.axis = axis = bottom[0].axis(options.axis)
        self.rows, self.columns, _ = bottom[0].around(axis, len(bottom[0].shape))
        is_mean = options.operation == ReductionParameter.MEAN
        self.factor = options.coeff / (max(self.columns, 1) if is_mean else 1)
        top[0].reshape(bottom[0].shape[:axis])

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        x = bottom[0].values.reshape(self.rows, self.columns)
        self.reduce(top[0].values.reshape(self.rows, 1), scale=self.factor, x=x)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if propagate_down[0]:
            x, dx = (
                v.reshape(self.rows, self.columns) for v in (bottom[0].values, bottom[0].grads)
            )
            self.gradient(dx=dx, dy=top[0].grads.reshape(self.rows, 1), x=x, a=self.factor)
