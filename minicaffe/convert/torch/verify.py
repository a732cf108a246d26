"""Holds an exported program against minicaffe, forward and backward.

Rounding can flip a ReLU or a maximum, and so change a deep net's gradients by several percent.
So after one plain pass, each line is given our values and gradients, and is judged by itself.
"""

import ast
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from minicaffe.convert.compare import TOLERANCE, difference
from minicaffe.convert.torch.trace import Trace
from minicaffe.convert.torch.walk import Program, Top
from minicaffe.device import public_call
from minicaffe.errors import MinicaffeError
from minicaffe.layers.base import BaseLayer

_PROBE = "_probe"  # no name of a blob starts so
Probe = Callable[[Top, Any], Any]  # gets each tensor that a line makes, and returns its stand-in


def largest_difference(torch: Any, program: Program, text: str, weights: Path) -> float:
    """Return the largest relative difference, or raise an error if it is above the tolerance."""
    with public_call():
        trace = Trace(program)
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        check = _Check(torch, program, trace, text, weights)
        check.each_line()
        check.whole_pass()
    return check.largest


class _Check:
    def __init__(self, torch: Any, program: Program, trace: Trace, text: str, weights: Path):
        self.torch, self.program, self.trace, self.weights = torch, program, trace, weights
        self.largest = 0.0
        self.names: dict[str, Any] = {"__name__": "exported"}
        exec(compile(_with_probes(text), "<exported>", "exec"), self.names)

    def each_line(self) -> None:
        net, outputs = self._run(self._pinned)
        terms = [
            (outputs[name] * self.torch.from_numpy(self.trace.seeds[output.top])).sum()
            for name, output in self.program.outputs.items()
            if not output.loss_weight
        ]
        if total_loss := self.names.get("total_loss"):
            terms.append(total_loss(outputs if len(outputs) > 1 else next(iter(outputs.values()))))
        objective: Any = sum(terms, self.torch.zeros((), requires_grad=True))
        objective.backward()

        state, members = net.state_dict(keep_vars=True), self.program.members
        for key, (layer, index) in members.owned.items():
            ours, theirs = self.trace.parameter(layer, index), state[key]
            values = ours.values.read().ravel()
            self._compare(layer, f"parameter {index}", values, theirs.flatten())
            if key in members.learned:
                found = self.torch.zeros_like(theirs) if theirs.grad is None else theirs.grad
                what, floor = f"the gradient of parameter {index}", self.trace.layer_floors[layer]
                self._compare(layer, what, ours.grads.read().ravel(), found.flatten(), floor)

    def whole_pass(self) -> None:
        def free(top: Top, tensor: Any) -> Any:
            # Rounding may change a choice, such as of boxes, and those are what has no gradient.
            is_smooth = tensor.requires_grad and not top.node.layer.traits.random
            return tensor if is_smooth else self._ours(top)

        for name, tensor in self._run(free)[1].items():
            top = self.program.outputs[name].top
            self._compare(top.node.layer, "a whole pass's output", self.trace.values[top], tensor)

    def _pinned(self, top: Top, tensor: Any) -> Any:
        layer, ours = top.node.layer, self.trace.values[top]
        if not layer.traits.random:
            self._compare(layer, "the output", ours, tensor)
        tensor = tensor.clone(memory_format=self.torch.contiguous_format)
        tensor.data.copy_(self._ours(top))
        if tensor.requires_grad:
            tensor.register_hook(functools.partial(self._pinned_gradient, top))
        return tensor

    def _pinned_gradient(self, top: Top, gradient: Any) -> Any:
        ours, floor = self.trace.gradients[top], self.trace.floors[top]
        self._compare(top.node.layer, "the gradient that reaches it", ours, gradient, floor)
        return self.torch.tensor(ours)

    def _ours(self, top: Top) -> Any:
        return self.torch.tensor(self.trace.values[top])

    def _run(self, probe: Probe) -> tuple[Any, dict[str, Any]]:
        def after_line(number: int, result: Any) -> Any:
            node = self.program.lines[number].node
            tensors = [result] if len(node.top) == 1 else result
            tensors = [probe(Top(node, blob), one) for blob, one in zip(node.top, tensors)]
            return tensors[0] if len(node.top) == 1 else tensors

        self.names[_PROBE] = after_line
        net, names = self.names["load"](self.weights), self.program.outputs
        tops = self.program.inputs.values()
        result = net(*(probe(top, self._ours(top).requires_grad_()) for top in tops))
        return net, dict.fromkeys(names, result) if len(names) == 1 else result

    def _compare(
        self, layer: BaseLayer, what: str, ours: np.ndarray, theirs: Any, floor: float = 1
    ) -> None:
        found = difference(ours, theirs.detach().numpy(), floor)
        if not found <= TOLERANCE:
            raise MinicaffeError(
                f"{layer.definition.describe()}: in PyTorch, {what} differs by {found:.3g}, which "
                f"is more than {TOLERANCE:g}. Nothing was written."
            )
        self.largest = max(self.largest, found)


def _with_probes(text: str) -> ast.Module:
    """Return the program with the result of each line of `Net.forward` passed through a call."""
    tree = ast.parse(text)
    net: Any = next(node for node in tree.body if getattr(node, "name", "") == "Net")
    lines = [line for line in net.body[-1].body if isinstance(line, ast.Assign)]
    for number, line in enumerate(lines):
        line.value = ast.Call(ast.Name(_PROBE, ast.Load()), [ast.Constant(number), line.value], [])
    return ast.fix_missing_locations(tree)
