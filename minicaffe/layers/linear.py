"""What Convolution and InnerProduct share: a bias that is added as the result is stored."""

from minicaffe.blob import Blob
from minicaffe.device import Derived, View
from minicaffe.layers.base import Producer
from minicaffe.ops.epilogue import Epilogue
from minicaffe.ops.reduce import total
from minicaffe.proto.caffe_pb2 import ConvolutionParameter, InnerProductParameter


class Linear(Producer):
    """A layer with weights and, as its second parameter, perhaps a bias for each output channel."""

    def add_bias(self, options: ConvolutionParameter | InnerProductParameter) -> None:
        if options.bias_term:
            self.add_param((options.num_output,), options.bias_filler)
        self._composed = View.zeros(2, options.num_output)
        self._with_bias: Derived[Epilogue] = Derived()

    def with_bias(self, epilogue: Epilogue) -> Epilogue:
        """Put the bias in front of an epilogue."""
        if len(self.blobs) == 1:
            return epilogue
        bias = self.blobs[1].values
        if epilogue.scale is None and epilogue.shift is None:
            return Epilogue(None, bias, *epilogue[2:])
        sources = [view.memory for view in (bias, epilogue.scale, epilogue.shift) if view]
        affine = self._with_bias.get(
            sources, lambda: Epilogue(shift=bias).then(epilogue, self._composed)
        )
        return epilogue._replace(scale=affine.scale, shift=affine.shift)

    def add_bias_gradient(self, top: Blob, axis: int) -> None:
        if grads := self.param_grads(1):
            total(grads.reshape(-1, 1), accumulate=True, x=top.grads.reshape(*top.around(axis)))
