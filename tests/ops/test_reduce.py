import numpy as np

from minicaffe.device import View
from minicaffe.ops.reduce import total


def test_a_sum_that_is_made_in_parts_is_scaled_and_added_once(family):
    out = View.of([5])
    total(out, x=View.of(np.ones(2**16)), scale=0.5, accumulate=True)
    assert out.read().item() == 5 + 2**15
