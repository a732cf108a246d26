"""The two names that forks give to a depthwise convolution."""

from minicaffe.layers.convolution import Convolution
from minicaffe.layers.registry import register


@register("ConvolutionDepthwise")
@register("DepthwiseConvolution")
class Depthwise(Convolution):
    """A Convolution with one group for each input channel, so `group` may be left out."""

    def group_count(self) -> int:
        group = self.param.convolution_param.group
        if group not in (1, self.channels):
            self.warn(f"group {group} has no effect: each of the {self.channels} channels is one")
        return self.channels
