"""Layers that take rows by number: Embed, BatchReindex and Filter."""

import itertools

import numpy as np

from minicaffe.device import View
from minicaffe.layers.base import BaseLayer, Blobs, Flags
from minicaffe.layers.registry import register
from minicaffe.ops.gather import add_to_rows, gather_rows
from minicaffe.ops.map import add, assign
from minicaffe.ops.reduce import total
from minicaffe.plan.traits import Traits


@register("Embed")
class Embed(BaseLayer):
    """Replaces each index below `input_dim` by its learned row of `num_output` values."""

    option_blocks = ("embed_param",)

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.embed_param
        self.outputs = options.num_output
        self.require(self.outputs and options.input_dim, "needs a num_output and input_dim above 0")
        self.add_param((options.input_dim, self.outputs), options.weight_filler)
        if options.bias_term:
            self.add_param((self.outputs,), options.bias_filler)
        self.fault = self.index_fault("index")

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        top[0].reshape(*bottom[0].shape, self.outputs)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        y = top[0].values
        gather_rows(y, self.blobs[0].values, bottom[0].values, self.fault)
        for bias in self.blobs[1:]:
            add(y, y, bias.values)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if grads := self.param_grads(0):
            add_to_rows(grads, top[0].grads, bottom[0].values)
        if grads := self.param_grads(1):
            total(grads, accumulate=True, x=top[0].grads.reshape(-1, self.outputs))

    def has_gradient(self, bottom_index: int) -> bool:
        return False


@register("BatchReindex")
class BatchReindex(BaseLayer):
    """Takes the samples of the first bottom that the second lists, in that order."""

    bottoms = (2, 2)

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        self.fault = self.index_fault("index")

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        samples, indices = bottom
        fits = samples.shape and len(indices.shape) == 1 and (samples.num or not indices.count)
        self.require_shape(fits, "a batch of samples and one axis of indices", *bottom)
        top[0].reshape(indices.count, *samples.shape[1:])

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        gather_rows(top[0].values, bottom[0].values, bottom[1].values, self.fault)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if propagate_down[0]:
            assign(bottom[0].grads, 0)
            add_to_rows(bottom[0].grads, top[0].grads, bottom[1].values)

    def has_gradient(self, bottom_index: int) -> bool:
        return bottom_index == 0


@register("Filter")
class Filter(BaseLayer):
    """Keeps the samples for which the last bottom is not 0. Each other bottom has a top."""

    bottoms, tops = (2, None), (1, None)
    traits = Traits(backward_reads=(), on_host=True, varies=True)

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        self.require(len(top) == len(bottom) - 1, "needs a top for each bottom but the last")
        self.refuse_in_place()
        self.fault = self.index_fault("index")
        self.kept = View.zeros(0)

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        selector = bottom[-1]
        wanted = "one number for each sample in the last bottom"
        for source, blob in zip(bottom, top):
            fits = source.shape and source.shape[:1] == selector.shape[:1] == (selector.count,)
            self.require_shape(fits, wanted, source, selector)
            blob.reshape(source.shape)  # until `forward` knows how many are kept

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        self.kept = View.of(np.flatnonzero(bottom[-1].values.read()))
        for source, blob in zip(bottom, top):
            blob.reshape(self.kept.count, *source.shape[1:])
            gather_rows(blob.values, source.values, self.kept, self.fault)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        for source, blob in itertools.compress(zip(bottom, top), propagate_down):
            assign(source.grads, 0)
            add_to_rows(source.grads, blob.grads, self.kept)

    def has_gradient(self, bottom_index: int) -> bool:
        return bottom_index < len(self.param.top)
