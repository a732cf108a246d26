"""The base of layers whose margin follows a schedule."""

from typing import Any

import numpy as np

from minicaffe.formats.solver_state import stored_count
from minicaffe.layers.base import BaseLayer


class Annealed(BaseLayer):
    """Counts its passes. A snapshot's count replaces the definition's `iteration`."""

    passes = 0

    def growth(self, gamma: float, power: float) -> float:
        """Return (1 + gamma passes)^power. It may be infinite, or NaN."""
        with np.errstate(all="ignore"):
            return float(np.power(1 + gamma * self.passes, power))

    def state(self) -> Any:
        return self.passes if self.traits.remembers else None

    def restore(self, state: Any) -> None:
        if state is not None:
            self.passes = stored_count(state)
