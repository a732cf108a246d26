"""Layers that carry a state along a sequence: LSTM and RNN, and LSTMUnit, which is one step."""

import math
from typing import Any

from minicaffe.blob import Blob
from minicaffe.device import View, scratch
from minicaffe.layers.base import BaseLayer, Blobs, Flags
from minicaffe.layers.registry import register
from minicaffe.ops import lstm
from minicaffe.ops.epilogue import Epilogue
from minicaffe.ops.gemm import gemm
from minicaffe.ops.map import Map, add, assign, multiply
from minicaffe.ops.reduce import total
from minicaffe.plan.traits import Traits

_TANH = Map("y = vtanh(x)")
_TANH_GRADIENT = Map("dx = dy * (1.0f - y * y)")


class Recurrent(BaseLayer):
    """Step t turns gates[t] = W x[t] + b + S static + U (cont[t] h[t - 1]) into the next state.

    The parameters begin W, b, S (if there is a static input), U. A subclass that takes no markers
    starts every pass from a state of 0.
    """

    bottoms, tops = (2, 5), (1, 3)
    option_blocks = ("recurrent_param",)
    traits = Traits(remembers=True)
    gates_per_unit: int
    state_count: int  # h is the first

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        self.declare(bottom, top)
        self.gates, self.states, self.recalled = Blob(), Blob(), Blob()
        self.carried = View.zeros(0)  # the state after the last pass
        self._goes_on = View.of([[1]])  # each stream's marker, where there are no markers

    def declare(self, bottom: Blobs, top: Blobs) -> None:
        """Read the options, add the parameters, and say which of them are b and U."""
        options = self.param.recurrent_param
        self.units = options.num_output
        self.require(self.units, "needs a num_output above 0")
        self.exposed = self.state_count if options.expose_hidden else 0
        self.has_static = len(bottom) - self.exposed == 3
        self.require(
            len(bottom) - self.exposed in (2, 3) and len(top) == 1 + self.exposed,
            f"with expose_hidden: {str(options.expose_hidden).lower()}, takes {2 + self.exposed} "
            f"or {3 + self.exposed} bottoms and {1 + self.exposed} top(s)",
        )
        if options.debug_info:
            self.warn("recurrent_param.debug_info has no effect")
        self.width = self.gates_per_unit * self.units
        self.add_param((self.width, math.prod(bottom[0].shape[2:])), options.weight_filler)
        self.add_param((self.width,), options.bias_filler)
        if self.has_static:
            self.add_param((self.width, math.prod(bottom[2].shape[1:])), options.weight_filler)
        self.add_param((self.width, self.units), options.weight_filler)
        self.bias, self.feedback = 1, 2 + self.has_static

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        x, inputs = bottom[0], self.blobs[0].channels
        fits = len(x.shape) >= 2 and math.prod(x.shape[2:]) == inputs
        self.require_shape(fits, f"steps x streams x {inputs} values", x)
        self.steps, self.streams = steps, streams = x.shape[:2]
        for cont in bottom[1:2]:
            self.require_shape(self.are_markers(cont), "steps x streams markers", x, cont)
        if self.has_static:
            static, inputs = bottom[2], self.blobs[2].channels
            fits = static.shape[:1] == (streams,) and math.prod(static.shape[1:]) == inputs
            self.require_shape(fits, f"a static input of {streams} x {inputs} values", static)
        for first, last in zip(self._exposed(bottom), top[1:]):
            shape = (1, streams, self.units)
            self.require_shape(
                first.shape == shape, f"a state of 1 x {streams} x {shape[2]}", first
            )
            last.reshape(shape)
        top[0].reshape(steps, streams, self.units)
        self.gates.reshape(steps, streams, self.width)
        self.states.reshape(self.state_count, steps + 1, streams, self.units)
        self.recalled.reshape(top[0].shape)  # cont[t] h[t - 1]

    def are_markers(self, blob: Blob) -> bool:
        return blob.shape == (self.steps, self.streams)

    def step(self, t: int, cont: View) -> None:
        """Set the states at t + 1 from those at t and the gates."""
        raise NotImplementedError

    def step_gradient(self, t: int, cont: View, dstates: View) -> None:
        """Set the gates' gradient at t, and take that of each state but h back by one step."""
        raise NotImplementedError

    def emit(self, y: View, h: View) -> None:
        """Set the first top from the hidden states. Both have a row for each step and stream."""
        assign(y, h)

    def emit_gradient(self, dy: View, y: View, h: View) -> View:
        """Return the gradient of the hidden states."""
        return dy

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        gates, states, recalled = self.gates.values, self.states.values, self._recalled(bottom)
        params = [blob.values for blob in self.blobs]
        x, cont = self._rows(bottom[0].values), self._markers(bottom)
        gemm(self._rows(gates), x, params[0].T, epilogue=Epilogue(shift=params[self.bias]))
        if self.has_static:
            with scratch(self.streams, self.width) as constant:
                gemm(constant, bottom[2].values.reshape(self.streams, -1), params[2].T)
                add(gates, gates, constant)
        if self.carried.shape != states[:, 0].shape:
            self._carry(View.zeros(*states[:, 0].shape))
        for index, blob in enumerate(self._exposed(bottom)):
            assign(self.carried[index], blob.values[0])
        assign(states[:, 0], self.carried)
        for t in range(self.steps):
            if cont:
                multiply(recalled[t], states[0, t], cont[t])
            gemm(gates[t], recalled[t], params[self.feedback].T, accumulate=True)
            self.step(t, cont[t] if cont else self._goes_on)
        if cont:
            assign(self.carried, states[:, -1])
        self.emit(self._rows(top[0].values), self._rows(states[0, 1:]))
        for index, blob in enumerate(top[1:]):
            assign(blob.values[0], self.carried[index])

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        dgates, cont = self.gates.grads, self._markers(bottom)
        views = (top[0].grads, top[0].values, self.states.values[0, 1:])
        emitted = self.emit_gradient(*map(self._rows, views)).reshape(*top[0].shape)
        with scratch(self.state_count, self.streams, self.units) as dstates:
            for index in range(self.state_count):
                assign(dstates[index], top[1 + index].grads[0] if self.exposed else 0)
            dh = dstates[0]
            for t in reversed(range(self.steps)):
                add(dh, dh, emitted[t])
                self.step_gradient(t, cont[t] if cont else self._goes_on, dstates)
                gemm(dh, dgates[t], self.blobs[self.feedback].values)
                if cont:
                    multiply(dh, dh, cont[t])
            for index, blob in enumerate(self._exposed(bottom)):
                if propagate_down[index - self.exposed]:
                    assign(blob.grads[0], dstates[index])

        dz = self._rows(dgates)
        if grads := self.param_grads(self.bias):
            total(grads, accumulate=True, x=dz)
        if grads := self.param_grads(self.feedback):
            gemm(grads, dz.T, self._rows(self._recalled(bottom)), accumulate=True)
        self._through_weights(0, dz, bottom[0], propagate_down[0])
        if self.has_static:
            with scratch(self.streams, self.width) as summed:
                total(summed, x=dgates)
                self._through_weights(2, summed, bottom[2], propagate_down[2])

    def _through_weights(self, index: int, dz: View, source: Blob, wanted: bool) -> None:
        shape = (dz.shape[0], self.blobs[index].channels)
        if grads := self.param_grads(index):
            gemm(grads, dz.T, source.values.reshape(*shape), accumulate=True)
        if wanted:
            gemm(source.grads.reshape(*shape), dz, self.blobs[index].values)

    def _markers(self, bottom: Blobs) -> View | None:
        return bottom[1].values.reshape(self.steps, self.streams, 1) if bottom[1:] else None

    def _recalled(self, bottom: Blobs) -> View:
        return self.recalled.values if bottom[1:] else self.states.values[0, :-1]

    def _rows(self, view: View) -> View:
        return view.reshape(self.steps * self.streams, math.prod(view.shape[2:]))

    def _exposed(self, bottom: Blobs) -> Blobs:
        return bottom[len(bottom) - self.exposed :]

    def has_gradient(self, bottom_index: int) -> bool:
        return bottom_index != 1

    def flops(self, bottom: Blobs, top: Blobs) -> int:
        return 2 * self.steps * self.streams * sum(blob.count for blob in self.blobs)

    def state(self) -> Any:
        return self.carried.read().tolist()

    def restore(self, state: Any) -> None:
        self._carry(View.of(state))

    def _carry(self, state: View) -> None:
        self.carried.memory.clear()  # which tells a tape that uses it
        self.carried = state


@register("LSTM")
class LSTM(Recurrent):
    """Long short-term memory with `num_output` units.

    Bottoms: steps x streams x values; steps x streams markers, 0 where a sequence begins and 1
    elsewhere; and perhaps a static input, streams x values. The state lasts from pass to pass.
    With `expose_hidden`, h and c instead come in as two more bottoms and leave as two more tops.
    """

    gates_per_unit, state_count = 4, 2

    def step(self, t: int, cont: View) -> None:
        states = self.states.values
        lstm.step(states[1, t + 1], states[0, t + 1], states[1, t], self.gates.values[t], cont)

    def step_gradient(self, t: int, cont: View, dstates: View) -> None:
        dh, dc, before = dstates[0], dstates[1], self.states.values[1, t]
        lstm.step_gradient(dc, self.gates.grads[t], dc, dh, before, self.gates.values[t], cont)


@register("RNN")
class RNN(Recurrent):
    """h[t] = tanh(W x[t] + b + U h[t - 1]), and the top is tanh(V h[t] + c).

    It takes the bottoms that LSTM takes. With `expose_hidden` its one state is h.
    """

    bottoms, tops = (2, 4), (1, 2)
    traits = Recurrent.traits._replace(backward_reads=("bottom", "top"))
    gates_per_unit, state_count = 1, 1

    def declare(self, bottom: Blobs, top: Blobs) -> None:
        super().declare(bottom, top)
        self.add_param((self.units, self.units), self.param.recurrent_param.weight_filler)
        self.add_param((self.units,), self.param.recurrent_param.bias_filler)

    def step(self, t: int, cont: View) -> None:
        _TANH(y=self.states.values[0, t + 1], x=self.gates.values[t])

    def step_gradient(self, t: int, cont: View, dstates: View) -> None:
        _TANH_GRADIENT(dx=self.gates.grads[t], dy=dstates[0], y=self.states.values[0, t + 1])

    def emit(self, y: View, h: View) -> None:
        gemm(y, h, self.blobs[-2].values.T, epilogue=Epilogue(shift=self.blobs[-1].values))
        _TANH(y=y, x=y)

    def emit_gradient(self, dy: View, y: View, h: View) -> View:
        dh = self.recalled.grads.reshape(*y.shape)  # which nothing else uses
        with scratch(*y.shape) as dz:
            _TANH_GRADIENT(dx=dz, dy=dy, y=y)
            if grads := self.param_grads(len(self.blobs) - 2):
                gemm(grads, dz.T, h, accumulate=True)
            if grads := self.param_grads(len(self.blobs) - 1):
                total(grads, accumulate=True, x=dz)
            gemm(dh, dz, self.blobs[-2].values)
        return dh


@register("LSTMUnit")
class LSTMUnit(BaseLayer):
    """One step of an LSTM, without weights.

    Bottoms: the cell state, 1 x N x D; the gates, 1 x N x 4D; and the markers, 1 x N.
    Tops: the new cell state and the hidden state.
    """

    bottoms, tops = (3, 3), (2, 2)

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        streams, units = bottom[0].channels, bottom[0].height
        shapes = [(1, streams, units), (1, streams, 4 * units), (1, streams)]
        fits = [blob.shape for blob in bottom] == shapes
        self.require_shape(fits, "1 x N x D, 1 x N x 4D and 1 x N", *bottom)
        for blob in top:
            blob.reshape(bottom[0].shape)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        lstm.step(top[0].values[0], top[1].values[0], *self._inputs(bottom))

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        with scratch(*bottom[0].shape) as of_state, scratch(*bottom[1].shape) as of_gates:
            dbefore = bottom[0].grads if propagate_down[0] else of_state
            dgates = bottom[1].grads if propagate_down[1] else of_gates
            dc, dh = (blob.grads[0] for blob in top)
            lstm.step_gradient(dbefore[0], dgates[0], dc, dh, *self._inputs(bottom))

    def _inputs(self, bottom: Blobs) -> tuple[View, View, View]:
        return bottom[0].values[0], bottom[1].values[0], bottom[2].values.T

    def has_gradient(self, bottom_index: int) -> bool:
        return bottom_index < 2
