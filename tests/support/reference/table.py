"""The table from a layer type to its reference."""

import math

REFERENCES = {}


def reference(type_name):
    def add(function):
        REFERENCES[type_name] = function
        return function

    return add


def around(array, start, stop=None):
    """View an array as outer x middle x inner, the middle being axis `start` up to `stop`."""
    start = start + array.ndim if start < 0 else start
    stop = start + 1 if stop is None else stop
    parts = array.shape[:start], array.shape[start:stop], array.shape[stop:]
    return array.reshape([math.prod(part) for part in parts])
