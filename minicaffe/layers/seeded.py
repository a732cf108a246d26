"""The base of layers that draw random numbers."""

from typing import Any

from minicaffe import ranks, seeding
from minicaffe.formats.solver_state import stored_count
from minicaffe.layers.base import BaseLayer


class Seeded(BaseLayer):
    """Its numbers follow from a seed and the count of its passes, which is all a snapshot needs."""

    seed = passes = 0

    def take_seed(self) -> None:
        self.seed = seeding.new_seed()

    @property
    def seed_of_rank(self) -> int:
        """Ranks share a seed, and each draws numbers of its own from it."""
        return self.seed ^ ranks.solver_rank()

    def state(self) -> Any:
        return [self.seed, self.passes]

    def restore(self, state: Any) -> None:
        self.seed, self.passes = map(stored_count, state)
