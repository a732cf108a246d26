"""The layers again, in plain float64 NumPy: the tests' second opinion.

`REFERENCES[type](layer, bottoms, params)` takes a LayerParameter and two lists of arrays, and
returns `(tops, backward)`. `backward(*top_gradients)` returns one gradient for each bottom and then
one for each parameter, with None where there is none. `backward` is None for a layer without that
pass. A layer that keeps statistics changes the arrays in `params`.
"""

from tests.support.reference import elementwise, losses, normalisers, shapes, weighted
from tests.support.reference.table import REFERENCES
from tests.support.reference.windows import (
    average_pool,
    average_pool_gradient,
    convolution,
    convolution_data_gradient,
    convolution_weight_gradient,
    max_pool,
    max_pool_gradient,
)

__all__ = [
    "REFERENCES",
    "average_pool",
    "average_pool_gradient",
    "convolution",
    "convolution_data_gradient",
    "convolution_weight_gradient",
    "elementwise",
    "losses",
    "max_pool",
    "max_pool_gradient",
    "normalisers",
    "shapes",
    "weighted",
]
