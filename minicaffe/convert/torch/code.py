"""Spells numbers and users' names as Python."""

import keyword
import math
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from minicaffe.errors import printable


def spell(value: Any) -> str:
    """Return the code for a number, or for a sequence of values. A str is code already."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list):
        return f"[{', '.join(map(spell, value))}]"
    if isinstance(value, tuple):
        return f"({', '.join(map(spell, value))}{',' * (len(value) == 1)})"
    if isinstance(value, float) and not math.isfinite(value):
        return str(value).replace("inf", "math.inf").replace("nan", "math.nan")
    if isinstance(value, float) and abs(value) < 1e38 and float(np.float32(value)) == value:
        return repr(float(str(np.float32(value))))  # 0.1, as the file has it, not 0.10000000149
    return str(value)


def call(function: str, /, *arguments: Any, **options: Any) -> str:
    """Return the code of a call. Options that are None are left out."""
    named = [f"{name}={spell(value)}" for name, value in options.items() if value is not None]
    return f"{function}({', '.join([*map(spell, arguments), *named])})"


def unless(value: Any, default: Any) -> Any:
    """Return an option for `call`, which leaves it out if it is the default."""
    return None if value == default else value


def per_axis(sizes: Iterable[int]) -> int | tuple[int, ...]:
    """Return one size for all axes, if that will do."""
    sizes = tuple(sizes)
    return sizes[0] if len(set(sizes)) == 1 else sizes


def quoted(text: str) -> str:
    """Return a string literal. It is also safe in a comment, and within a docstring's line."""
    return '"' + printable(text.replace("\\", "\\\\").replace('"', '\\"')) + '"'


class Names:
    """Hands out distinct identifiers. Of the names `expected`, valid ones stay as they are."""

    def __init__(self, reserved: Iterable[str], expected: Iterable[str]) -> None:
        self._taken = {*reserved, *keyword.kwlist}
        self._promised = {name for name in expected if name == _cleaned(name)} - self._taken
        self._taken |= self._promised
        self._uses: Counter[str] = Counter()

    def claim(self, wanted: str) -> str:
        if wanted in self._promised:
            self._promised.remove(wanted)
            return wanted
        name = stem = _cleaned(wanted)
        while name in self._taken:
            self._uses[stem] += 1
            name = f"{stem}_{self._uses[stem]}"
        self._taken.add(name)
        return name


def _cleaned(text: str) -> str:
    # Python compares identifiers in this form, and renames those that start with two underscores.
    letters = unicodedata.normalize("NFKC", text)
    name = "".join(c if f"_{c}".isidentifier() and c.isprintable() else "_" for c in letters)
    name = name.lstrip("_") or "unnamed"
    return name if name.isidentifier() else f"_{name}"
