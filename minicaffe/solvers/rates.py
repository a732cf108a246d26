"""Learning-rate policies."""

import math
from collections.abc import Callable

import numpy as np

from minicaffe.errors import DefinitionError, TrainingError, did_you_mean
from minicaffe.formats.solver_state import Plateau
from minicaffe.glog import logger
from minicaffe.proto.caffe_pb2 import SolverParameter

# The factor on base_lr, from the options, the iteration and the steps down so far.
_FACTORS: dict[str, Callable[[SolverParameter, int, int], float]] = {
    "fixed": lambda p, t, steps: 1,
    "step": lambda p, t, steps: p.gamma**steps,
    "multistep": lambda p, t, steps: p.gamma**steps,
    "plateau": lambda p, t, steps: p.gamma**steps,
    "exp": lambda p, t, steps: p.gamma**t,
    "inv": lambda p, t, steps: math.pow(1 + p.gamma * t, -p.power),
    "poly": lambda p, t, steps: math.pow(max(1 - t / p.max_iter, 0), p.power),
    "sigmoid": lambda p, t, steps: 1 / (1 + math.exp(min(p.gamma * (p.stepsize - t), 700))),
}


class Schedule:
    """The rate at each iteration. It reads `param` anew each time, as scripts change base_lr."""

    def __init__(self, param: SolverParameter) -> None:
        self.param = param
        self.steps = 0  # how often the rate has stepped down; a snapshot keeps it
        self.plateau = Plateau()
        policy = self.policy
        if policy not in _FACTORS:
            hint = did_you_mean(policy, _FACTORS) or f" The policies are {', '.join(_FACTORS)}."
            raise DefinitionError(f'there is no lr_policy "{policy}".{hint}')
        needed = {"step": "stepsize", "poly": "max_iter"}.get(policy)
        if needed and getattr(param, needed) <= 0:
            raise DefinitionError(f'lr_policy "{policy}" needs a {needed} above 0')
        if policy == "plateau" and min(param.plateau_winsize, default=0) < 0:
            raise DefinitionError("plateau_winsize cannot be negative")
        if policy in ("step", "multistep", "plateau", "exp") and param.gamma <= 0:
            if param.gamma < 0:
                raise DefinitionError(f'lr_policy "{policy}" cannot take a negative gamma')
            logger.warning('lr_policy "%s" has no gamma, so the rate will drop to 0', policy)

    @property
    def policy(self) -> str:
        return self.param.lr_policy or "fixed"

    def follow_loss(self, iteration: int, read_loss: Callable[[], float]) -> None:
        """Take an iteration's loss before its update. Only "plateau" reads it, and so waits."""
        if self.policy != "plateau":
            return
        plateau, windows = self.plateau, self.param.plateau_winsize
        plateau.losses.append(read_loss())
        del plateau.losses[: -self.param.average_loss]
        smoothed = float(np.float32(np.mean(plateau.losses)))  # as a snapshot will hold it
        if smoothed < plateau.minimum_loss:
            plateau.minimum_loss, plateau.last_event = smoothed, iteration
        if self.steps < len(windows) and iteration - plateau.last_event >= windows[self.steps]:
            self.steps, plateau.last_event = self.steps + 1, iteration
            logger.info("Plateau Status: Iteration %d, step = %d", iteration, self.steps)

    def rate(self, iteration: int) -> float:
        try:
            factor = _FACTORS[self.policy](self.param, iteration, self._steps_at(iteration))
        except (OverflowError, ValueError):
            raise TrainingError(
                f'lr_policy "{self.policy}" gives no finite rate at iteration {iteration}; '
                "check gamma and power"
            ) from None
        return self.param.base_lr * factor

    def advance(self, iteration: int) -> float:
        """Return the rate for an update that is now being made."""
        rate, steps = self.rate(iteration), self._steps_at(iteration)
        if self.policy == "multistep" and steps != self.steps:
            logger.info("MultiStep Status: Iteration %d, step = %d", iteration, steps)
        self.steps = steps
        return rate

    def _steps_at(self, iteration: int) -> int:
        if self.policy == "step":
            return iteration // self.param.stepsize
        if self.policy == "multistep" and self.steps < len(self.param.stepvalue):
            return self.steps + (iteration >= self.param.stepvalue[self.steps])
        return self.steps
