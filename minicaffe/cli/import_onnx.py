"""`minicaffe import`: a prototxt and its weights from an ONNX model."""

import os
from pathlib import Path

from minicaffe.cli import common
from minicaffe.cli.parser import Parser
from minicaffe.convert import from_onnx
from minicaffe.errors import FileError

_SUFFIXES = (".prototxt", ".caffemodel")


def import_onnx(parser: Parser) -> None:
    parser.add_argument("model", metavar="MODEL.onnx")
    parser.flag("output", "a folder, or NAME for NAME.prototxt and .caffemodel (default: MODEL)")
    common.add_shape_flag(parser, "the shape of an input whose sizes the model leaves free")
    parser.switch("verify", "compare with ONNX Runtime, which only --noverify stops", default=True)
    common.add_device_flag(parser)
    flags = parser.parse()
    common.choose_device(flags.gpu)
    model, output = Path(flags.model), flags.output or ""
    is_named = output and not output.endswith(("/", os.sep)) and not Path(output).is_dir()
    stem = Path(output) if is_named else Path(output or model.parent) / model.name
    if not is_named or stem.suffix.lower() in _SUFFIXES:
        stem = stem.parent / stem.stem
    text, weights = (f"{stem}{suffix}" for suffix in _SUFFIXES)
    for path in filter(os.path.lexists, () if is_named else (text, weights)):
        # It may be the very net that the model was exported from.
        raise FileError(
            f"{path} exists. Give another name with --output, or this one to replace it."
        )
    shapes = dict(map(common.parse_shape, flags.shape))
    gap = from_onnx.import_onnx(flags.model, text, weights, shapes=shapes, verify=flags.verify)
    print(f"Wrote {text} and {weights}.")
    if gap is not None:
        print(f"The largest difference from ONNX Runtime is {gap:.3g}.")
