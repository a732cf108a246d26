"""Reads the sliding window of a convolution or a pooling, for any number of axes."""

from google.protobuf.message import Message

from minicaffe.errors import DefinitionError
from minicaffe.formats.windows import spellings
from minicaffe.ops.geometry import Window

LARGEST_WINDOW = 2**15  # for a size, stride, pad or dilation, whose products must fit 32 bits
Sizes = tuple[int, ...]


def read_window(options: Message, axes: int) -> Window:
    return Window(
        kernel=read_sizes(options, "kernel_size", axes, None),
        stride=read_sizes(options, "stride", axes, 1),
        pad=read_sizes(options, "pad", axes, 0),
        dilation=read_sizes(options, "dilation", axes, 1),
    )


def read_sizes(options: Message, name: str, axes: int, default: int | None) -> Sizes:
    """Return a value of `name` for each axis. Without a default, it must be given."""
    found = spellings(options, name)
    if len(found) > 1:
        raise DefinitionError(f"takes either {', or '.join(found)}")
    spelling, given = found.popitem() if found else (name, [])
    if spelling.endswith("_w") and axes != 2:
        raise DefinitionError(f"{spelling} are for two axes, but its bottom has {axes} to slide on")
    if not given and default is None:
        raise DefinitionError("needs kernel_size, or kernel_h and kernel_w")
    if len(given) not in (0, 1, axes):
        raise DefinitionError(f"has {len(given)} values of {name}, but needs 1 or {axes}")
    sizes = tuple(given if len(given) == axes else (given or [default or 0]) * axes)
    lowest = 0 if default == 0 else 1
    if not all(lowest <= size <= LARGEST_WINDOW for size in sizes):
        raise DefinitionError(f"{name} must be from {lowest} to {LARGEST_WINDOW}, but is {sizes}")
    return sizes
