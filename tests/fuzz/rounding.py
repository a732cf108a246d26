"""The tolerance: a share of an array's largest value, or else what rounding can do to that array.

An array that is what is left when large terms cancel has few right digits, in any float32 code. To
see how few, the second opinion is asked again with values that are moved by a few roundings.
Caffe's Python imports this file too.
"""

import numpy as np

from tests.support.player import differences

NUDGES = 4
ROUNDING = 3e-7  # a few of float32's
WAYS = 3


def nudged(values, random):
    """Move each value by a few roundings. Labels, being whole numbers, stay."""
    if (values == values.round()).all():
        return values
    return (values * random.normal(1, ROUNDING, values.shape)).astype(values.dtype)


def rounded_otherwise(values, way):
    """Move each float32 value to the one below, to the one above, or not at all.

    Over the three ways, a value does each once. As in real rounding, equal values stay equal and a
    copy does not move again, so a tie is still a tie. Whole numbers stay.
    """
    bits = values.view(np.int32)
    moved = (bits + 1 - (bits + way) % WAYS).astype(np.int32).view(np.float32)
    return np.where(values == values.round(), values, moved)


def unexplained(found, expected, others, tolerance=1e-4):
    """List the differences that are ten times beyond those of `others`, the moved opinions."""
    lines = []
    for key, wanted in expected.items():
        is_array = not isinstance(wanted, list)
        if is_array and not np.isfinite(wanted).all():
            continue  # it overflowed there
        alike = [other[key] for other in others if is_array and other[key].shape == wanted.shape]
        noise = max((np.abs(other - wanted).max(initial=0) for other in alike), default=0)
        floor = max(np.finfo("f").tiny, 10 * noise)
        lines += differences({key: found.get(key)}, {key: wanted}, tolerance, floor)
    return lines
