"""Holds an exported program against minicaffe, forward and backward.

Rounding can flip a ReLU or a maximum, and so change a deep net's gradients by several percent.
So each line is given our values and gradients, and is judged by itself. A plain pass follows.
"""

import ast
from collections import deque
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
    check = _Check(torch, program, trace, text, weights)
    with torch.random.fork_rng(devices=[]):
        with torch.enable_grad():
            check.each_line()
        with torch.no_grad():
            check.whole_pass()
    return check.largest


class _Check:
    def __init__(self, torch: Any, program: Program, trace: Trace, text: str, weights: Path):
        self.torch, self.program, self.trace, self.weights = torch, program, trace, weights
        self.largest = 0.0
        self.leaves: dict[Top, Any] = {}  # our values, which gather their readers' gradients
        self.choices: set[Top] = set()  # what chance or rounding may change by much
        self.names: dict[str, Any] = {"__name__": "exported"}
        exec(compile(_with_probes(text), "<exported>", "exec"), self.names)

    def each_line(self) -> None:
        net, outputs = self._run(self._judged)
        terms = [
            (outputs[name] * self.torch.from_numpy(self.trace.seeds[output.top])).sum()
            for name, output in self.program.outputs.items()
            if not output.loss_weight
        ]
        if total_loss := self.names.get("total_loss"):
            terms.append(total_loss(outputs if len(outputs) > 1 else next(iter(outputs.values()))))
        self.torch.autograd.backward([term for term in terms if term.requires_grad])

        for top, leaf in reversed(self.leaves.items()):
            ours, floor = self.trace.gradients[top], self.trace.floors[top]
            self._compare(top.node.layer, "the top's gradient", ours, self._gradient(leaf), floor)
        state, members = net.state_dict(keep_vars=True), self.program.members
        for key, (layer, index) in members.owned.items():
            blob, theirs = self.trace.params[layer][index], state[key]
            self._compare(layer, f"parameter {index}", blob.values.read().ravel(), theirs.flatten())
            if key in members.learned:
                ours, floor = blob.grads.read().ravel(), self.trace.layer_floors[layer]
                what = f"the gradient of parameter {index}"
                self._compare(layer, what, ours, self._gradient(theirs).flatten(), floor)

    def whole_pass(self) -> None:
        _, outputs = self._run(lambda top, y: self._ours(top) if top in self.choices else y)
        for name, tensor in outputs.items():
            top = self.program.outputs[name].top
            self._compare(top.node.layer, "a whole pass's output", self.trace.values[top], tensor)

    def _judged(self, top: Top, tensor: Any) -> Any:
        """Check a line's result, run our gradient back through that line, and return our result."""
        layer = top.node.layer
        if layer.traits.random or not tensor.requires_grad:
            self.choices.add(top)
        if not layer.traits.random:
            floor = self.trace.value_floors[layer]
            self._compare(layer, "the output", self.trace.values[top], tensor, floor)
        if tensor.requires_grad:
            tensor.backward(self.torch.tensor(self.trace.gradients[top]), retain_graph=True)
        self.leaves[top] = self._ours(top).requires_grad_()
        return self.leaves[top]

    def _ours(self, top: Top) -> Any:
        return self.torch.from_numpy(self.trace.values[top])

    def _gradient(self, tensor: Any) -> Any:
        return self.torch.zeros_like(tensor) if tensor.grad is None else tensor.grad

    def _run(self, probe: Probe) -> tuple[Any, dict[str, Any]]:
        waiting = deque(line.node for line in self.program.lines)

        def after_line(result: Any) -> Any:
            node = waiting[0]
            tensors = [result] if len(node.top) == 1 else result
            tensors = [probe(Top(node, blob), one) for blob, one in zip(node.top, tensors)]
            waiting.popleft()
            return tensors[0] if len(node.top) == 1 else tensors

        self.names[_PROBE] = after_line
        net, names = self.names["load"](self.weights), self.program.outputs
        inputs = [probe(top, self._ours(top)) for top in self.program.inputs.values()]
        try:
            result = net(*inputs)
        except MinicaffeError:
            raise
        except (IndexError, RuntimeError, ValueError) as error:
            raise waiting[0].layer.locate(MinicaffeError(f"fails in PyTorch: {error}")) from error
        return net, dict.fromkeys(names, result) if len(names) == 1 else result

    def _compare(
        self, layer: BaseLayer, what: str, ours: np.ndarray, theirs: Any, floor: float = 1
    ) -> None:
        found = difference(ours, theirs.detach().numpy(), floor)
        if not found <= TOLERANCE:
            problem = f"in PyTorch, {what} differs by {found:.3g}, which is above {TOLERANCE:g}"
            raise layer.locate(MinicaffeError(f"{problem}. Nothing was written."))
        self.largest = max(self.largest, found)


def _with_probes(text: str) -> ast.Module:
    """Return the program with the result of each line of `Net.forward` passed through a call."""
    tree = ast.parse(text)
    net: Any = next(node for node in tree.body if getattr(node, "name", "") == "Net")
    for line in net.body[-1].body:
        if isinstance(line, ast.Assign):
            line.value = ast.Call(ast.Name(_PROBE, ast.Load()), [line.value], [])
    return ast.fix_missing_locations(tree)
