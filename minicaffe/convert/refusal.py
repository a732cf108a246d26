"""The error for layers that a format cannot express."""

from collections.abc import Sequence

from minicaffe.errors import UsageError

_MOST_NAMED = 50


def refusal(problems: Sequence[str], advice: str = "") -> UsageError:
    """Make one error of a line for each layer."""
    lines = list(problems[:_MOST_NAMED])
    if rest := problems[_MOST_NAMED:]:
        lines.append(f"... and {len(rest)} more")
    return UsageError("\n".join([*lines, advice] if advice else lines))
