"""Layers that multiply by, or add, a blob that spans some of the axes: Scale and Bias."""

from minicaffe.blob import Blob
from minicaffe.device import View
from minicaffe.errors import shape_text
from minicaffe.layers.base import BaseLayer, Blobs, Flags
from minicaffe.layers.registry import register
from minicaffe.ops.epilogue import Epilogue
from minicaffe.ops.map import assign
from minicaffe.ops.reduce import dot, total
from minicaffe.plan.traits import Role, Traits
from minicaffe.proto.caffe_pb2 import BiasParameter, ScaleParameter


class Broadcasting(BaseLayer):
    """A layer whose operand is its second bottom or, without one, a parameter."""

    bottoms = (1, 2)
    traits = Traits(Role.AFFINE, in_place=True)

    def declare(self, bottom: Blobs, options: ScaleParameter | BiasParameter, value: float) -> None:
        self.axis = options.axis
        if len(bottom) == 2:
            self.refine(role=Role.PLAIN)
            return
        axis, shape = bottom[0].axis(self.axis), bottom[0].shape
        stop = len(shape) if options.num_axes == -1 else axis + options.num_axes
        wanted = f"room for num_axes {options.num_axes} at axis {axis}"
        self.require_shape(axis <= stop <= len(shape), wanted, bottom[0])
        self.add_param(shape[axis:stop], options.filler if options.HasField("filler") else value)
        if (self.axis, options.num_axes) != (1, 1):
            self.refine(role=Role.PLAIN)

    def operand(self, bottom: Blobs) -> Blob:
        return bottom[1] if len(bottom) == 2 else self.blobs[0]

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        operand = self.operand(bottom)
        self.first_axis = axis = bottom[0].axis(self.axis) if operand.shape else 0
        stop = axis + len(operand.shape)
        wanted = f"sizes of {shape_text(operand.shape)} from axis {axis} on"
        self.require_shape(bottom[0].shape[axis:stop] == operand.shape, wanted, bottom[0])
        for blob in self.blobs:  # a learned bias cannot follow a second bottom to a new shape
            self.require_shape(blob.shape == operand.shape, shape_text(blob.shape), operand)
        self.shape = bottom[0].around(axis, stop)
        top[0].reshape(bottom[0].shape)

    def planes(self, view: View) -> View:
        return view.reshape(*self.shape)

    def operand_grads(self, propagate_down: Flags, bottom: Blobs) -> View | None:
        if len(bottom) == 1:
            grads = self.param_grads(0)
        else:
            grads = bottom[1].grads if propagate_down[1] else None
        return grads and grads.reshape(-1, 1)


@register("Scale")
class Scale(Broadcasting):
    """Multiplies by a parameter or a second bottom, then adds a learned bias if `bias_term`."""

    option_blocks = ("scale_param",)

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.scale_param
        self.declare(bottom, options, 1.0)
        self.bias = None
        if options.bias_term:
            self.bias = self.add_param(self.operand(bottom).shape, options.bias_filler)

    def _shift(self) -> View | None:
        return self.bias.values if self.bias else None

    def epilogue(self) -> Epilogue:
        return Epilogue(self.blobs[0].values, self._shift())

    def affine_grads(self) -> tuple[View | None, View | None]:
        return self.param_grads(0), self.param_grads(1)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        affine = Epilogue(self.operand(bottom).values, self._shift())
        affine.apply(self.planes(top[0].values), self.planes(bottom[0].values))

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        dy = self.planes(top[0].grads)
        if self.bias and (grads := self.param_grads(len(self.blobs) - 1)):
            total(grads.reshape(-1, 1), accumulate=True, x=dy)
        if grads := self.operand_grads(propagate_down, bottom):
            dot(grads, accumulate=len(bottom) == 1, x=dy, y=self.planes(bottom[0].values))
        if propagate_down[0]:
            Epilogue(self.operand(bottom).values).apply(self.planes(bottom[0].grads), dy)


@register("Bias")
class Bias(Broadcasting):
    """Adds a parameter or a second bottom."""

    option_blocks = ("bias_param",)
    traits = Broadcasting.traits._replace(backward_reads=())

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        self.declare(bottom, self.param.bias_param, 0.0)

    def epilogue(self) -> Epilogue:
        return Epilogue(shift=self.blobs[0].values)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        shift = Epilogue(shift=self.operand(bottom).values)
        shift.apply(self.planes(top[0].values), self.planes(bottom[0].values))

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if grads := self.operand_grads(propagate_down, bottom):
            total(grads, accumulate=len(bottom) == 1, x=self.planes(top[0].grads))
        if propagate_down[0] and bottom[0].grads.memory is not top[0].grads.memory:
            assign(bottom[0].grads, top[0].grads)
