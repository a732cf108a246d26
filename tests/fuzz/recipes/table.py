"""The table of recipes, and what they share."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Recipe(NamedTuple):
    add: Callable
    axes: tuple | None  # how many its blob may have
    most_values: float  # some references take one value at a time

    def fits(self, shape):
        return len(shape) in (self.axes or [len(shape)]) and math.prod(shape) <= self.most_values


RECIPES = {}


def recipe(*kinds, axes=None, most_values=math.inf):
    def add(function):
        RECIPES.update(dict.fromkeys(kinds, Recipe(function, axes, most_values)))
        return function

    return add


def block(name, **options):
    """A list repeats its field, and None leaves it out."""
    lists = {key: value if isinstance(value, list) else [value] for key, value in options.items()}
    fields = [f"{key}: {v}" for key, values in lists.items() for v in values if v is not None]
    return f"{name}_param {{ {' '.join(fields)} }} "


def any_axis(b, shape, least=0):
    return b.pick(*range(least, len(shape))) - b.pick(0, 0, len(shape))


def divisor(b, number):
    return b.pick(*(n for n in range(1, number + 1) if number % n == 0))


def without_ties(b, x):
    """Add noise to x, and bound it: among equal values, rounding would pick the largest."""
    return b.add("Eltwise", [*b.add("TanH", [x]), b.new_input(b.shapes[x])])[0]


def with_channels(b, x, count):
    return b.add("Convolution", [x], block("convolution", kernel_size=1, num_output=count))[0]


def labels_for(b, x, axis=1):
    """Add an input with a class for each position of x, however many classes x comes to have."""
    shape = np.delete(b.shapes[x], axis).tolist()
    return b.new_input(
        shape, draw=lambda r, size, blobs: r.integers(blobs[x].shape[axis], size=size)
    )
