"""The `minicaffe` command: arguments in, text and an exit status out."""

import errno
import importlib
import io
import os
import sys
from collections.abc import Callable, Sequence

from minicaffe import __version__
from minicaffe.cli.parser import Parser
from minicaffe.errors import (
    FileError,
    MinicaffeError,
    OutOfMemoryError,
    UsageError,
    did_you_mean,
    printable,
)

# Each command is the function of its name, or else its module's. It takes a Parser, declares its
# flags, calls `parse()`, and may return an exit status.
COMMANDS: dict[str, tuple[str, str]] = {
    "run": ("run", "run a net on arrays or images"),
    "train": ("train", "train or fine-tune from a solver prototxt"),
    "test": ("test", "score a trained net"),
    "plot": ("plot", "draw loss and accuracy curves from a metrics file"),
    "time": ("time", "time each layer, forward and backward"),
    "summary": ("summary", "list layers, shapes, parameters, FLOPs and memory"),
    "draw": ("draw", "draw a net as SVG or PNG"),
    "check": ("check", "list all that keeps a net or solver from running"),
    "deploy": ("deploy", "make a deploy prototxt from a train_val one"),
    "export": ("export", "write a net as ONNX or PyTorch, or its weights in another format"),
    "import": ("import_onnx", "make a prototxt and its weights from an ONNX model"),
    "python": ("python", "run a script that says `import caffe`"),
    "extract_features": ("extract_features", "store the values of blobs in a database"),
    "convert_imageset": ("convert_imageset", "make a database from a list of images"),
    "convert_annoset": ("convert_annoset", "make a database from images and their boxes"),
    "convert_mnist_data": ("convert_arrays", "make a database from idx files"),
    "convert_npz": ("convert_arrays", "make a database from an .npz file"),
    "compute_image_mean": ("compute_image_mean", "average the images of a database"),
    "infogain_matrix": ("infogain_matrix", "make InfogainLoss's matrix from counts or costs"),
    "upgrade_net_proto_text": ("upgrade", "rewrite an old net prototxt"),
    "upgrade_net_proto_binary": ("upgrade", "rewrite an old caffemodel"),
    "upgrade_solver_proto_text": ("upgrade", "rewrite an old solver prototxt"),
    "device_query": ("device_query", "list the OpenCL devices"),
    "selftest": ("selftest", "check the kernels on this device"),
    "bench": ("bench", "time and check bundled nets on this device"),
    "tune": ("tune", "find the fastest tiles for a net on this device"),
}


def main(argv: Sequence[str] | None = None) -> int:
    try:
        return _dispatch(list(sys.argv[1:] if argv is None else argv))
    except MinicaffeError as error:
        lines = map(printable, f"minicaffe: error: {error}".split("\n"))
        print(*lines, sep="\n", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _dispatch(arguments: list[str]) -> int:
    position = _find_command(arguments)
    if position is None:
        return _without_command(arguments)
    name = arguments.pop(position)
    module, summary = COMMANDS[name]
    functions = vars(importlib.import_module(f"{__name__}.{module}"))
    command = functions.get(name) or functions[module]
    parser = Parser(name, summary, arguments)
    if name == "python":  # the script's output and exceptions are its own
        return command(parser) or 0
    return _run_guarded(command, parser)


def _run_guarded(command: Callable[[Parser], int | None], parser: Parser) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = command(parser)
        sys.stdout.flush()
    except MemoryError as error:
        raise OutOfMemoryError(f"the host has run out of memory. {error}") from error
    except OSError as error:
        if error.filename or error.errno not in (errno.EPIPE, errno.ENOSPC):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python would try again as it exits
        if error.errno == errno.EPIPE:  # the reader, such as `head`, has all that it wants
            return 1
        raise FileError(f"cannot write the output: {error.strerror}") from error
    return status or 0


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
