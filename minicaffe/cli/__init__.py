"""The `minicaffe` command: arguments in, text and an exit status out."""

import importlib
import sys
from collections.abc import Sequence

from minicaffe import __version__
from minicaffe.cli.parser import Parser
from minicaffe.errors import MinicaffeError, UsageError, did_you_mean

# Each command is the function of its name in the module given. It takes a Parser, declares its
# flags, calls `parse()`, and may return an exit status.
COMMANDS: dict[str, tuple[str, str]] = {
    "run": ("run", "run a net on arrays or images"),
    "time": ("time", "time each layer, forward and backward"),
    "summary": ("summary", "list layers, shapes, parameters, FLOPs and memory"),
    "device_query": ("device_query", "list the OpenCL devices"),
}


def main(argv: Sequence[str] | None = None) -> int:
    try:
        return _dispatch(list(sys.argv[1:] if argv is None else argv))
    except MinicaffeError as error:
        print(f"minicaffe: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _dispatch(arguments: list[str]) -> int:
    position = _find_command(arguments)
    if position is None:
        return _without_command(arguments)
    name = arguments.pop(position)
    module, summary = COMMANDS[name]
    command = getattr(importlib.import_module(f"{__name__}.{module}"), name)
    return command(Parser(name, summary, arguments)) or 0


def _find_command(arguments: list[str]) -> int | None:
    """Flags may come first, as in Caffe, and the value of one may look like a command."""
    if arguments and not arguments[0].startswith("-"):
        return 0 if arguments[0] in COMMANDS else None
    named = [i for i, word in enumerate(arguments) if word in COMMANDS]
    free = [i for i in named if not arguments[i - 1].startswith("-") or "=" in arguments[i - 1]]
    return next(iter(free + named), None)


def _without_command(arguments: list[str]) -> int:
    flags = {word.lstrip("-") for word in arguments}
    if "version" in flags:
        print(f"minicaffe version {__version__}")
        return 0
    if arguments and not flags & {"h", "help"}:
        word = next((word for word in arguments if not word.startswith("-")), "")
        hint = did_you_mean(word, COMMANDS) or ' See "minicaffe --help".'
        raise UsageError(f'there is no command "{word}".{hint}')
    print("usage: minicaffe COMMAND [flags]    (minicaffe COMMAND --help lists them)\n")
    for name, (_, summary) in COMMANDS.items():
        print(f"  {name:27}{summary}")
    return 0 if arguments else 1
