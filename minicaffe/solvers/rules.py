"""The six update rules, and the running values that they keep for each parameter."""

import functools
import math
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from minicaffe.blob import Blob, Watch
from minicaffe.device import Tape, View
from minicaffe.errors import DefinitionError, ShapeError, did_you_mean, shape_text
from minicaffe.glog import logger
from minicaffe.net.wiring import Param
from minicaffe.ops.map import assign
from minicaffe.ops.reduce import dot
from minicaffe.ops.update import Batch, Coefficients, Slot
from minicaffe.proto.caffe_pb2 import SolverParameter

# How many running values each rule keeps for a weight. The formulas are in kernels_cl/update.cl.
RULES = {"SGD": 1, "Nesterov": 1, "AdaGrad": 1, "RMSProp": 1, "AdaDelta": 2, "Adam": 2}
_MOST_TAPES = 8  # a script may change the options in every iteration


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
        learning, depth = [each for each in params if each.spec.lr_mult], RULES[param.type]
        slots = [
            Slot(each.blob.shape, each.spec.lr_mult, each.spec.decay_mult) for each in learning
        ]
        self._batches: list[tuple[Batch, list[Blob]]] = []
        running: dict[Blob, list[View]] = {}
        for batch in Batch.all_of(param.type.lower(), slots, depth):
            blobs = [each.blob for each in learning[len(running) :][: len(batch.slots)]]
            self._batches.append((batch, blobs))
            running.update(zip(blobs, batch.history))
        # Caffe's order: each parameter's first running value, then each one's second.
        self.history = [
            running[each.blob][level] if each.blob in running else View.zeros(*each.blob.shape)
            for level in range(depth)
            for each in params
        ]
        self._squares = View.zeros(1)
        self._rate, self._rate_is = View.zeros(1), 0.0  # on the device, so that a tape outlives it
        # Frozen parameters cost nothing unless something writes their gradient.
        self._idle = {
            index: each.blob.grads.memory.version
            for index, each in enumerate(params)
            if not each.spec.lr_mult
        }
        self._watch = Watch([[each.blob for each in params]])
        self._tapes: dict[Hashable, Tape] = {}

    def clear_gradients(self) -> None:
        self._run(_clear)

    def apply(self, iteration: int, rate: float, keep: bool, display: bool) -> None:
        """Update each parameter, and leave the update in its gradient if `keep`, or else zero."""
        param, limit = self.param, self.param.clip_gradients
        beta1 = param.rms_decay if self._rule == "RMSProp" else param.momentum
        if self._rule == "Adam":
            count = iteration + 1
            rate *= math.sqrt(1 - param.momentum2**count) / (1 - beta1**count)
        if rate != self._rate_is:
            assign(self._rate, rate)
            self._rate_is = rate
        decay = param.weight_decay
        l1, l2 = (decay, 0.0) if param.regularization_type == "L1" else (0.0, decay)
        common = Coefficients(
            limit, 1 / param.iter_size, l1, l2, beta1, param.momentum2, param.delta
        )
        squares = self._squares if limit >= 0 else None
        self._run(_update, self._rate, squares, common, keep)
        if squares and display and (norm := math.sqrt(squares.read()[0])) > limit:
            logger.info(
                "Gradient clipping: scaling down gradients (L2 norm %g > %g) by scale factor %g",
                *(norm, limit, limit / norm),
            )

    def _run(self, work: Callable[..., None], *arguments: Hashable) -> None:
        """Call `work` on the parameters in use, from a tape."""
        params = self.params
        woken = [i for i, seen in self._idle.items() if params[i].blob.grads.memory.version != seen]
        for index in woken:
            del self._idle[index]
        if self._watch.has_changed() or woken or len(self._tapes) > _MOST_TAPES:
            self._tapes.clear()
        if (work, arguments) not in self._tapes:
            self._check_sizes()
            frozen = [p for i, p in enumerate(params) if not p.spec.lr_mult and i not in self._idle]
            in_use = _InUse(self._batches, frozen)
            self._tapes[work, arguments] = Tape(functools.partial(work, in_use, *arguments))
        self._tapes[work, arguments]()

    def _check_sizes(self) -> None:
        """The batches' kernels go by the sizes that they were made for."""
        for each, running in zip(self.params, self.history):
            if each.spec.lr_mult and each.blob.count != running.count:
                problem = (
                    f"parameter {each.index} was reshaped to {shape_text(each.blob.shape)}, but "
                    f"the solver was made for {shape_text(running.shape)}"
                )
                raise each.layer.locate(ShapeError(problem))


class _InUse(NamedTuple):
    batches: Sequence[tuple[Batch, Sequence[Blob]]]
    frozen: Sequence[Param]  # whose gradients something writes

    def clear_frozen(self) -> None:
        for each in self.frozen:
            assign(each.blob.grads, 0)


def _clear(in_use: _InUse) -> None:
    for batch, blobs in in_use.batches:
        batch.clear([blob.grads for blob in blobs])
    in_use.clear_frozen()


def _update(
    in_use: _InUse, rate: View, squares: View | None, coefficients: Coefficients, keep: bool
) -> None:
    if squares:
        counted = [blob for _, blobs in in_use.batches for blob in blobs]
        counted += [each.blob for each in in_use.frozen if has_gradient(each)]
        for number, grads in enumerate(blob.grads.reshape(-1) for blob in counted):
            dot(squares, x=grads, y=grads, accumulate=number > 0)
    in_use.clear_frozen()
    for batch, blobs in in_use.batches:  # a shortage must not leave the update half done
        batch.take_room([view for blob in blobs for view in (blob.values, blob.grads)])
    for batch, blobs in in_use.batches:
        weights, grads_of_each = [blob.values for blob in blobs], [blob.grads for blob in blobs]
        batch.update(weights, grads_of_each, rate, squares, coefficients, keep)
