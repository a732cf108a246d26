"""`minicaffe export`: a net as ONNX or PyTorch, or its weights in another format."""

from pathlib import Path

from minicaffe.cli import common, nets
from minicaffe.cli.parser import Parser
from minicaffe.cli.random_inputs import feed_random_inputs
from minicaffe.convert.compare import TOLERANCE
from minicaffe.convert.onnx import export_onnx
from minicaffe.convert.torch import export_torch
from minicaffe.errors import FileError, UsageError
from minicaffe.formats.weights import read_weights
from minicaffe.glog import logger
from minicaffe.seeding import set_random_seed

_WEIGHT_SUFFIXES = (".npz", ".caffemodel", ".h5")


def export(parser: Parser) -> int:
    common.add_model_flags(parser)
    common.add_weights_flag(parser)
    kinds = "an .onnx file, a .py file for PyTorch or, for weights alone, .npz, .caffemodel or .h5"
    parser.flag("output", kinds, required=True)
    common.add_shape_flag(parser, "the shape to export an input at")
    parser.switch("dynamic_batch", "let the inputs' first axis have any size in ONNX")
    parser.switch("verify", "run the result on random inputs, and print the largest difference")
    common.add_device_flag(parser)
    flags = parser.parse()
    suffix = Path(flags.output).suffix.lower()
    if suffix not in (".onnx", ".py", *_WEIGHT_SUFFIXES):
        raise UsageError(f"--output must end in .onnx, .py, {', '.join(_WEIGHT_SUFFIXES)}")
    is_weights = suffix in _WEIGHT_SUFFIXES
    if is_weights and (flags.verify or flags.dynamic_batch):
        raise UsageError("--verify and --dynamic_batch are for an .onnx or .py output")
    common.check_output(flags.output, flags.model, *flags.weights, weights=is_weights)
    if is_weights:
        _require_no_dataset(Path(flags.output))
    set_random_seed(0)
    definition = nets.read_model(flags)
    if suffix == ".py":  # the tops of data layers are arguments there, so only their shapes matter
        nets.do_without_datasets(flags, definition)
    net = nets.load_model(flags, definition)
    nets.require_trained(flags, net)
    if is_weights:
        net.save(flags.output)
        return 0
    if flags.verify:
        feed_random_inputs(net)
    if suffix == ".py":
        if (difference := export_torch(net, flags.output, verify=flags.verify)) is not None:
            print(f"The largest difference from PyTorch, with gradients, is {difference:.3g}.")
        return 0
    difference = export_onnx(
        net, flags.output, dynamic_batch=flags.dynamic_batch, verify=flags.verify
    )
    if difference is None:
        return 0
    print(f"The largest difference from ONNX Runtime is {difference:.3g}.")
    if difference <= TOLERANCE:
        return 0
    logger.error("%s was written, but differs by more than %g", flags.output, TOLERANCE)
    return 1


def _require_no_dataset(output: Path) -> None:
    """Datasets end in .h5 and .npz too."""
    try:
        if output.is_file() and output.stat().st_size:
            read_weights(output)
    except FileError as error:
        raise UsageError(f"the output would replace {output}, which holds no weights") from error
