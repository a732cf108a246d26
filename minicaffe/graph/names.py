"""Names that no other layer, blob or tensor has."""

from collections import Counter


def claim(name: str, taken: Counter[str], joint: str = "_") -> str:
    """Take `name`, or a numbered form of it if it is taken."""
    candidate = name
    while candidate in taken:
        taken[name] += 1
        candidate = f"{name}{joint}{taken[name]}"
    taken[candidate] += 1
    return candidate
