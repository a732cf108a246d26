"""The one source of randomness: fillers draw from it, and it seeds every random layer."""

import numpy as np

_generator = np.random.default_rng()


def set_random_seed(seed: int) -> None:
    """Make nets that are built from now on repeatable: weights, dropout, shuffling and crops."""
    global _generator
    _generator = np.random.default_rng(int(seed) % 2**64)


def generator() -> np.random.Generator:
    return _generator


def new_seed() -> int:
    """Draw a seed for something that keeps a random stream of its own."""
    return int(_generator.integers(2**31))
