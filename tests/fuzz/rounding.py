"""The tolerance: 1e-4 of an array's largest value, or else what rounding can do to that array.

An array that is what is left when large terms cancel has few right digits, in any float32 code. To
see how few, the second opinion is asked again with values that are nudged by a few roundings.
"""

import numpy as np

from tests.support.player import differences

NUDGES = 4
ROUNDING = 3e-7  # a few of float32's


def nudged(values, random):
    """Move each value by a few roundings. Labels, being whole numbers, stay."""
    if (values == values.round()).all():
        return values
    return (values * random.normal(1, ROUNDING, values.shape)).astype(values.dtype)


def unexplained(found, expected, others):
    """List the differences that are ten times beyond those of `others`, the nudged opinions."""
    lines = []
    for key, wanted in expected.items():
        is_array = not isinstance(wanted, list)
        if is_array and not np.isfinite(wanted).all():
            continue  # it overflowed there
        alike = [other[key] for other in others if is_array and other[key].shape == wanted.shape]
        noise = max((np.abs(other - wanted).max(initial=0) for other in alike), default=0)
        floor = max(np.finfo("f").tiny, 10 * noise)
        lines += differences({key: found.get(key)}, {key: wanted}, floor=floor)
    return lines
