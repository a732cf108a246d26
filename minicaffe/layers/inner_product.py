"""InnerProduct."""

import numpy as np

from minicaffe.blob import Blob
from minicaffe.device import View
from minicaffe.layers.base import Blobs, Flags
from minicaffe.layers.linear import Linear
from minicaffe.layers.registry import register
from minicaffe.ops.epilogue import Epilogue
from minicaffe.ops.gemm import gemm
from minicaffe.ops.unit_rows import normalise_rows, normalised_rows
from minicaffe.plan.traits import Role
from minicaffe.proto.caffe_pb2 import InnerProductParameter, MarginInnerProductParameter


@register("InnerProduct")
class InnerProduct(Linear):
    """A fully connected layer on all the values from `axis` on.

    The weights are outputs x inputs, or inputs x outputs with `transpose`. With AM-Softmax's
    `normalize`, every forward pass first overwrites each output's weights with their unit vector;
    the backward pass is the ordinary one.
    """

    option_blocks = ("inner_product_param",)
    transposed = False
    row_epsilon: float | None = None  # if the rows are normalised, what is added to their squares

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.inner_product_param
        self.transposed = options.transpose
        self.add_weights(bottom[0], options)
        self.add_bias(options)
        if self.axis != 1:
            self.refine(role=Role.PLAIN)
        if options.normalize:
            self.require(not self.transposed, "cannot have both normalize and transpose")
            self.row_epsilon = 1e-6
            self.refine(remembers=True)

    def add_weights(
        self, x: Blob, options: InnerProductParameter | MarginInnerProductParameter
    ) -> None:
        self.require(options.num_output > 0, "needs a num_output above 0")
        self.axis, self.outputs = x.axis(options.axis), options.num_output
        self.inputs = x.around(self.axis, len(x.shape))[1]
        shape = (self.outputs, self.inputs)
        self.add_param(shape[::-1] if self.transposed else shape, options.weight_filler)

    def weights_in_use(self) -> list[np.ndarray]:
        """Return the parameters as the next forward pass will use them."""
        weights, *bias = (blob.values.read() for blob in self.blobs)
        if self.row_epsilon is not None:
            weights = normalised_rows(weights, self.row_epsilon)
        return [weights, *bias]

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        self.rows, inputs, _ = bottom[0].around(self.axis, len(bottom[0].shape))
        self.require_shape(
            inputs == self.inputs and self.axis < len(bottom[0].shape),
            f"the {self.inputs} values from axis {self.axis} on that the weights are for, "
            f"not {inputs}",
            bottom[0],
        )
        top[0].reshape(*bottom[0].shape[: self.axis], self.outputs)

    def forward_fused(self, y: View, x: View, epilogue: Epilogue) -> None:
        if self.row_epsilon is not None:
            normalise_rows(self.blobs[0].values, self.row_epsilon)
        weights = self._matrix(self.blobs[0].values).T
        gemm(y.reshape(self.rows, self.outputs), self.samples(x), weights, epilogue=epilogue)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        dy, x = top[0].grads.reshape(self.rows, self.outputs), self.samples(bottom[0].values)
        self.add_bias_gradient(top[0], self.axis)
        if grads := self.param_grads(0):
            gemm(grads, *((x.T, dy) if self.transposed else (dy.T, x)), accumulate=True)
        if propagate_down[0]:
            gemm(self.samples(bottom[0].grads), dy, self._matrix(self.blobs[0].values))

    def samples(self, view: View) -> View:
        return view.reshape(self.rows, self.inputs)

    def _matrix(self, weights: View) -> View:
        """Return the weights as outputs x inputs."""
        return weights.T if self.transposed else weights

    def flops(self, bottom: Blobs, top: Blobs) -> int:
        return 2 * top[0].count * self.inputs
