"""Integer arithmetic for cutting work into pieces."""


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)


def round_up(a: int, b: int) -> int:
    return ceil_div(a, b) * b


def power_of_two_within(number: int) -> int:
    return 1 << (number.bit_length() - 1)


def even_piece(count: int, most: int, multiple: int = 1) -> int:
    """Return the size of the fewest near-equal pieces of `count` that are at most `most` each."""
    most = max(most // multiple, 1) * multiple
    return round_up(ceil_div(count, ceil_div(count, most)), multiple)
