"""The flags that several commands share."""

import re
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from minicaffe import device
from minicaffe.cli.parser import Parser
from minicaffe.errors import UsageError, did_you_mean
from minicaffe.formats import files
from minicaffe.proto.caffe_pb2 import NetState


def comma_list(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def file_list(text: str) -> list[str]:
    """Split at commas, unless they are part of one file's name."""
    return [text] if Path(text).is_file() else comma_list(text)


def add_model_flags(parser: Parser, phase: str | None = "TEST") -> None:
    """Declare --model, --stage, --level and, unless its default is None, --phase."""
    parser.flag("model", "a net's prototxt, or the name of a bundled one", required=True)
    if phase:
        choices = ["TRAIN", "TEST"]
        parser.flag("phase", f"default: {phase}", default=phase, type=str.upper, choices=choices)
    add_state_flags(parser)


def add_model_and_output(parser: Parser, output: str) -> None:
    """Declare --model and --output, which may also be given in that order without their names."""
    parser.add_argument("files", nargs="*", metavar="MODEL OUTPUT", help="in place of the flags")
    parser.flag("model", "a net's prototxt, or the name of a bundled one")
    parser.flag("output", output)


def model_and_output(flags: Namespace) -> tuple[str, str | None]:
    rest = iter(flags.files)
    model, output = flags.model or next(rest, None), flags.output or next(rest, None)
    if not model or next(rest, None):
        raise UsageError("expected a model and an output file")
    check_output(output, model)
    return model, output


def check_output(
    output: str | None,
    *inputs: str | None,
    kind: Callable[[bytes], bool] = bool,
    weights: bool = False,
) -> None:
    """Refuse an output that would replace an input, a snapshot, or a file of another kind.

    `kind` tells the output's own kind by a file's first bytes. `weights` may replace weights.
    """
    if not output or not Path(output).is_file():
        return
    if any(path and Path(path).exists() and Path(output).samefile(path) for path in inputs):
        raise UsageError(f"the output would replace the input {output}")
    with suppress(OSError), Path(output).open("rb") as stream:
        head = stream.read(files.HEAD_BYTES)
        suffix = Path(output.removesuffix(".h5")).suffix
        is_snapshot = suffix == ".solverstate" or (suffix == ".caffemodel" and not weights)
        if is_snapshot or (head and not kind(head)):
            raise UsageError(f"the output would replace {output}, which is another kind of file")


def is_zip(head: bytes) -> bool:
    return head.startswith(files.ZIP_START)


def is_blob(head: bytes) -> bool:
    """A BlobProto begins with the tag of `num`, `data` or `shape`."""
    return head[0] in b"\x08\x2a\x3a" and not files.is_text(head)


def is_net(head: bytes) -> bool:
    """A binary NetParameter begins with the tag of `name`, `layers`, `input` or `layer`."""
    return head[0] in b"\x0a\x12\x1a\xa2" and not files.is_text(head)


def add_state_flags(parser: Parser) -> None:
    parser.flag("stage", "the net's stages, with commas between", type=stages, default=[])
    parser.flag("level", "the net's level (default: 0)", type=level, default=0)


def stages(text: str) -> list[str]:
    return list(NetState(stage=comma_list(text)).stage)  # argparse reports what protobuf refuses


def level(text: str) -> int:
    return NetState(level=int(text)).level


def add_weights_flag(parser: Parser, required: bool = False) -> None:
    text = "weight files, with commas between, loaded in that order"
    parser.flag("weights", text, type=file_list, default=[], required=required)


def add_shape_flag(parser: Parser, purpose: str) -> None:
    text = f"{purpose}, as in data=1,3,224,224; may be repeated"
    parser.flag("shape", text, action="append", default=[], metavar="[BLOB=]SIZES")


def given_shapes(flags: Namespace, names: Sequence[str]) -> dict[str, tuple[int, ...]]:
    """Read --shape, which may be given for the blobs `names`. With no name it is for the first."""
    shapes = {}
    for name, shape in map(parse_shape, getattr(flags, "shape", ())):
        if not names:
            raise UsageError("--shape is for an input, and this net has no Input layer")
        name = name or names[0]
        if name not in names:
            hint = did_you_mean(name, names) or f" It may name: {', '.join(names)}."
            raise UsageError(f'--shape names "{name}", which is no input of the net.{hint}')
        shapes[name] = shape
    return shapes


def parse_shape(text: str) -> tuple[str, tuple[int, ...]]:
    name, _, sizes = text.rpartition("=")
    words = re.split(r"\s*[,x ]\s*", sizes.strip())
    if not all(word.isdecimal() and len(word) < 12 for word in words):
        raise UsageError(f'--shape must be like data=1,3,224,224, but is "{text}"')
    return name, tuple(map(int, words))


def add_device_flag(parser: Parser) -> None:
    parser.flag("gpu", "the number of a device, as device_query lists them")


def choose_device(number: str | None) -> None:
    """Obey --gpu. Of a list the first serves, as in Caffe; "all" leaves the choice to us."""
    first = next(iter(comma_list(number or "")), "all")
    if first == "all":
        return
    if not first.isdecimal():
        raise UsageError(f'--gpu must be the number of a device, but is "{number}"')
    device.set_device(int(first))
