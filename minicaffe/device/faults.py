"""Errors that kernels find. A kernel records the first and goes on; the host raises it later."""

import itertools
import weakref
from collections.abc import Callable

import numpy as np

from minicaffe.errors import DataError, MinicaffeError

RECORD_SIZE = 3  # the site, the bits of the offending float, and an integer detail
PASSENGERS = 13  # floats that a Checkpoint may put after it

_sites: "weakref.WeakValueDictionary[int, Fault]" = weakref.WeakValueDictionary()
_site_numbers = itertools.count(1)


class Fault:
    """A place where a kernel may find a bad value.

    Pass it to a kernel that declares `FAULT` among its parameters (see fault.cl).
    `explain(value, detail)` makes the exception.
    """

    def __init__(self, explain: Callable[[float, int], MinicaffeError]) -> None:
        self.explain = explain
        self.site = next(_site_numbers)
        _sites[self.site] = self

    @classmethod
    def for_index(cls, where: str, noun: str) -> "Fault":
        """Make the fault that `checked_index` reports; `noun` is what the index is called."""
        return cls(
            lambda value, limit: DataError(
                f"{where}: found {noun} {value:.9g}, but expected a whole number "
                f"from 0 to {limit - 1}"
            )
        )


def error_for(record: np.ndarray) -> MinicaffeError:
    value, detail = float(record.view(np.float32)[1]), int(record[2])
    fault = _sites.get(int(record[0]))
    error = fault.explain(value, detail) if fault else DataError(f"a kernel refused {value:g}")
    error.located = True
    return error
