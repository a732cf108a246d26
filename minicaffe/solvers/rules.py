"""The six update rules, and the running values that they keep for each parameter."""

import math
from collections.abc import Sequence

from minicaffe.device import View
from minicaffe.errors import DefinitionError, did_you_mean
from minicaffe.glog import logger
from minicaffe.net.wiring import Param
from minicaffe.ops.map import assign
from minicaffe.ops.reduce import dot
from minicaffe.ops.update import Coefficients, update
from minicaffe.proto.caffe_pb2 import SolverParameter

# How many running values each rule keeps for a weight. The formulas are in kernels_cl/update.cl.
RULES = {"SGD": 1, "Nesterov": 1, "AdaGrad": 1, "RMSProp": 1, "AdaDelta": 2, "Adam": 2}


def check_options(param: SolverParameter) -> None:
    if param.type not in RULES:
        hint = did_you_mean(param.type, RULES) or f" The types are {', '.join(RULES)}."
        raise DefinitionError(f'there is no solver type "{param.type}".{hint}')
    if param.regularization_type not in ("L1", "L2"):
        found = param.regularization_type
        raise DefinitionError(f'regularization_type must be "L1" or "L2", not "{found}"')
    if param.type in ("AdaGrad", "RMSProp") and param.momentum:
        raise DefinitionError(f"{param.type} takes no momentum; remove it")
    fractions = {"RMSProp": ["rms_decay"], "Adam": ["momentum", "momentum2"]}
    for name in fractions.get(param.type, []):
        if not 0 <= getattr(param, name) < 1:
            raise DefinitionError(f"{name} must be in [0, 1), not {getattr(param, name):g}")


def has_gradient(param: Param) -> bool:
    """`force_backward` gives even a frozen parameter a gradient, which counts in clipping."""
    return bool(param.spec.lr_mult) or param.index not in param.layer.frozen


class Updater:
    """Turns the gradients of a net's parameters into changes of their values."""

    def __init__(self, param: SolverParameter, params: Sequence[Param]) -> None:
        self.param = param
        self.params = params
        self._rule = param.type
        # Caffe's order: each parameter's first running value, then each one's second.
        self.history = [
            View.zeros(*each.blob.shape) for _ in range(RULES[param.type]) for each in params
        ]
        self._squares = View.zeros(1)
        self._unwritten = [each.blob.grads.memory.version for each in params]

    def clear_gradients(self) -> None:
        for _, each in self._in_use():
            assign(each.blob.grads, 0)

    def apply(self, iteration: int, rate: float, keep: bool, display: bool) -> None:
        """Update each parameter, and leave the update in its gradient if `keep`, or else zero."""
        param = self.param
        squares = self._sum_squares(display) if param.clip_gradients >= 0 else None
        beta1 = param.rms_decay if self._rule == "RMSProp" else param.momentum
        constants = (beta1, param.momentum2, param.delta)
        if self._rule == "Adam":
            count = iteration + 1
            rate *= math.sqrt(1 - param.momentum2**count) / (1 - beta1**count)
        scaling = (param.clip_gradients, 1 / param.iter_size)
        rule, weight_decay = self._rule.lower(), param.weight_decay
        is_l1 = param.regularization_type == "L1"
        for index, each in self._in_use():
            blob, spec = each.blob, each.spec
            if not spec.lr_mult:
                assign(blob.grads, 0)
                continue
            decay = weight_decay * spec.decay_mult
            l1, l2 = (decay, 0.0) if is_l1 else (0.0, decay)
            coefficients = Coefficients(*scaling, l1, l2, rate * spec.lr_mult, *constants)
            history = self.history[index :: len(self.params)]
            update(rule, blob.values, blob.grads, history, squares, coefficients, keep)

    def _in_use(self) -> list[tuple[int, Param]]:
        """Leave out frozen parameters, which cost nothing unless something wrote their gradient."""
        return [
            (index, each)
            for index, (each, version) in enumerate(zip(self.params, self._unwritten))
            if each.spec.lr_mult or each.blob.grads.memory.version != version
        ]

    def _sum_squares(self, display: bool) -> View:
        for number, each in enumerate(filter(has_gradient, self.params)):
            grads = each.blob.grads.reshape(-1)
            dot(self._squares, x=grads, y=grads, accumulate=number > 0)
        limit = self.param.clip_gradients
        if display and (norm := math.sqrt(self._squares.read()[0])) > limit:
            logger.info(
                "Gradient clipping: scaling down gradients (L2 norm %g > %g) by scale factor %g",
                *(norm, limit, limit / norm),
            )
        return self._squares
