"""Where this process stands among those that train one net together."""

_count = 1
_rank = 0


def solver_count() -> int:
    """Return how many processes train together. Data layers deal their records out among them."""
    return _count


def solver_rank() -> int:
    """Return this process's number among them, from 0."""
    return _rank


def set_solver_count(count: int) -> None:
    global _count
    _count = count


def set_solver_rank(rank: int) -> None:
    global _rank
    _rank = rank
