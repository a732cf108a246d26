"""Helpers of exported programs: Caffe's recurrent layers, which can restart in mid-sequence."""

import torch
from torch import Tensor, nn


class Recurrent(nn.Module):
    """Takes steps x streams x values, markers that are 0 where a sequence begins, any static input
    and, with `expose_hidden`, the first states. Without it the state lasts from call to call.
    """

    gates = states = 1

    def __init__(
        self, inputs: int, units: int, static: int = 0, expose_hidden: bool = False
    ) -> None:
        super().__init__()
        self.units, self.expose_hidden = units, expose_hidden
        self.input = nn.Linear(inputs, self.gates * units)
        self.static = nn.Linear(static, self.gates * units, bias=False) if static else None
        self.hidden = nn.Linear(units, self.gates * units, bias=False)
        self.carried = torch.zeros(0)

    def forward(self, x: Tensor, markers: Tensor, *others: Tensor) -> Tensor | tuple[Tensor, ...]:
        drive, markers = self.input(x[..., None].flatten(2)), markers.detach().to(x.dtype)
        if self.static is not None:
            drive = drive + self.static(others[0][..., None].flatten(1))
        shape = (self.states, x.shape[1], self.units)
        if self.expose_hidden:
            state = torch.cat(others[-self.states :])
        else:
            state = self.carried.to(x) if self.carried.shape == shape else x.new_zeros(shape)
        history = []
        for step, marker in zip(drive, markers):
            state = self.step(step + self.hidden(state[0] * marker[:, None]), state, marker)
            history.append(state[0])
        self.carried = state.detach()
        y = self.emit(torch.stack(history))
        return (y, *state.split(1)) if self.expose_hidden else y

    def step(self, gates: Tensor, state: Tensor, marker: Tensor) -> Tensor:
        return gates.tanh()[None]

    def emit(self, hidden: Tensor) -> Tensor:
        return hidden


class RNN(Recurrent):
    def __init__(
        self, inputs: int, units: int, static: int = 0, expose_hidden: bool = False
    ) -> None:
        super().__init__(inputs, units, static, expose_hidden)
        self.output = nn.Linear(units, units)

    def emit(self, hidden: Tensor) -> Tensor:
        return self.output(hidden).tanh()


def lstm_unit(cell: Tensor, gates: Tensor, markers: Tensor) -> tuple[Tensor, Tensor]:
    """Return the next cell state and hidden state."""
    admit, keep, show, news = gates.chunk(4, -1)
    cell = markers.detach()[..., None] * keep.sigmoid() * cell + admit.sigmoid() * news.tanh()
    return cell, show.sigmoid() * cell.tanh()


class LSTM(Recurrent):
    gates, states = 4, 2

    def step(self, gates: Tensor, state: Tensor, marker: Tensor) -> Tensor:
        cell, hidden = lstm_unit(state[1], gates, marker)
        return torch.stack([hidden, cell])


class TextLSTM(LSTM):
    """CTPN's, whose markers may be left out. It can bound the gradients of its gates."""

    def __init__(self, inputs: int, units: int, gradient_limit: float = 0) -> None:
        super().__init__(inputs, units)
        self.limit = gradient_limit

    def forward(self, x: Tensor, *markers: Tensor) -> Tensor:
        if markers:
            return super().forward(x, markers[0].reshape(x.shape[:2]))
        self.carried = torch.zeros(0)
        return super().forward(x, x.new_ones(x.shape[:2]))

    def step(self, gates: Tensor, state: Tensor, marker: Tensor) -> Tensor:
        if self.limit and gates.requires_grad:
            gates.register_hook(lambda gradient: gradient.clamp(-self.limit, self.limit))
        return super().step(gates, state, marker)
