"""The exceptions that minicaffe raises, and the wording that their messages share."""

import difflib
from collections.abc import Iterable, Sequence


class MinicaffeError(RuntimeError):
    """Base of all our errors. It is a RuntimeError because pycaffe scripts catch those."""

    located = False  # whether the message already says which layer it is about


class FileError(MinicaffeError):
    """A file is missing, damaged, of the wrong kind, or cannot be written."""


class DefinitionError(MinicaffeError):
    """A net or solver definition is invalid."""


class ShapeError(MinicaffeError, ValueError):
    """Blobs, weights or arrays have shapes that do not fit together."""


class DataError(MinicaffeError, ValueError):
    """A value in the data is invalid, such as a label out of range."""


class UsageError(MinicaffeError, ValueError):
    """A function or command was given an argument that it cannot use."""


class TrainingError(MinicaffeError):
    """Training cannot go on, for instance because the loss is no longer finite."""


class GradientError(MinicaffeError, AssertionError):
    """`check_gradients` found a backward pass that disagrees with its forward pass."""


class DeviceError(MinicaffeError):
    """No OpenCL device works, or the device refused a request."""


class OutOfMemoryError(DeviceError):
    """The device or the host has no room for a blob."""

    is_relieved = False  # whether memory has been freed, and the message has its sizes and cure


class MissingExtraError(MinicaffeError, ImportError):
    """An optional package is needed and is not installed."""


def no_room_on_host(floats: int) -> OutOfMemoryError:
    return OutOfMemoryError(f"the host has no room for {4 * floats / 2**20:.1f} MB.")


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """Return ' Did you mean "x"?' for the choice closest to `word`, or '' if none is close."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(word.lower(), by_lower_case, n=1)
    return f' Did you mean "{by_lower_case[close[0]]}"?' if close else ""


def shape_text(shape: Sequence[int]) -> str:
    """Return a shape as messages print it: '2 x 3', or 'a scalar'."""
    return " x ".join(map(str, shape)) or "a scalar"


def printable(text: str) -> str:
    """Spell out the characters of a user's text that a terminal would obey or refuse."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
