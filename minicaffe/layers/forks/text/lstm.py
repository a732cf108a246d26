"""What the text readers recur with: Lstm, and the markers for Caffe's LSTM."""

import math

from minicaffe.blob import Blob
from minicaffe.device import View
from minicaffe.layers.base import BaseLayer, Blobs
from minicaffe.layers.recurrent import LSTM
from minicaffe.layers.registry import register
from minicaffe.ops.map import Map, assign
from minicaffe.plan.traits import Traits

_CLIP = Map("x = vmax(vmin(x, limit), -limit)")


@register("Lstm")
class Lstm(LSTM):
    """The LSTM of CTPN and caffe_ocr, whose parameters are W, U and b, in that order.

    The bottom is steps x streams x values, and every pass starts from a state of 0. With a second
    bottom of markers, the state lasts as in LSTM. A `clipping_threshold` above 0 bounds the
    gradient of each gate's input at each step.
    """

    bottoms, tops = (1, 2), (1, 1)
    option_blocks = ("lstm_param",)

    def declare(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.lstm_param
        self.units, self.limit = options.num_output, options.clipping_threshold
        self.require(self.units, "needs a num_output above 0")
        self.exposed, self.has_static = 0, False
        self.width = self.gates_per_unit * self.units
        self.add_param((self.width, math.prod(bottom[0].shape[2:])), options.weight_filler)
        self.add_param((self.width, self.units), options.weight_filler)
        self.add_param((self.width,), options.bias_filler)
        self.feedback, self.bias = 1, 2
        self.refine(remembers=len(bottom) == 2)

    def are_markers(self, blob: Blob) -> bool:
        count = self.steps * self.streams
        return blob.count == count and blob.num in (self.steps, count)

    def step_gradient(self, t: int, cont: View, dstates: View) -> None:
        super().step_gradient(t, cont, dstates)
        if self.limit > 0:
            _CLIP(x=self.gates.grads[t], limit=self.limit)


@register("ContinuationIndicator")
class ContinuationIndicator(BaseLayer):
    """LSTM's markers for `batch_size` sequences of `time_step` steps: a row of 0, then rows of 1.

    It needs no bottom, and ignores one.
    """

    bottoms = (0, 1)
    option_blocks = ("continuation_indicator_param",)
    traits = Traits(reads=0, backward_reads=())

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.continuation_indicator_param
        shape = (options.time_step, options.batch_size)
        self.require(all(shape), "needs a time_step and a batch_size above 0")
        top[0].reshape(shape)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        assign(top[0].values[:1], 0)
        assign(top[0].values[1:], 1)
