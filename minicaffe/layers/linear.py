"""What Convolution and InnerProduct share: a bias that is added as the result is stored."""

from minicaffe.blob import Blob
from minicaffe.layers.base import BaseLayer, Blobs
from minicaffe.ops.epilogue import Epilogue
from minicaffe.ops.reduce import total
from minicaffe.plan.traits import Role, Traits
from minicaffe.proto.caffe_pb2 import ConvolutionParameter, InnerProductParameter


class Linear(BaseLayer):
    """A layer with weights and, as its second parameter, perhaps a bias for each output channel."""

    traits = Traits(Role.PRODUCER)

    def add_bias(self, options: ConvolutionParameter | InnerProductParameter) -> None:
        if options.bias_term:
            self.add_param((options.num_output,), options.bias_filler)

    def epilogue(self) -> Epilogue:
        return Epilogue(shift=self.blobs[1].values if len(self.blobs) > 1 else None)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        for x, y in zip(bottom, top):
            self.forward_fused(y.values, x.values, self.epilogue())

    def add_bias_gradient(self, top: Blob, axis: int) -> None:
        if grads := self.param_grads(1):
            total(grads.reshape(-1, 1), accumulate=True, x=top.grads.reshape(*top.around(axis)))
