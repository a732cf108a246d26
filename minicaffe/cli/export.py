"""`minicaffe export`: a net as ONNX or PyTorch, or its weights in another format."""

from argparse import Namespace
from pathlib import Path

from minicaffe.cli import common
from minicaffe.cli.parser import Parser
from minicaffe.cli.random_inputs import feed_random_inputs
from minicaffe.convert.compare import TOLERANCE
from minicaffe.convert.onnx import export_onnx
from minicaffe.convert.torch import export_torch
from minicaffe.errors import UsageError
from minicaffe.glog import logger
from minicaffe.graph.rules import is_included
from minicaffe.layers.data import stand_ins
from minicaffe.proto.definition import NetDefinition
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
    if suffix in _WEIGHT_SUFFIXES and (flags.verify or flags.dynamic_batch):
        raise UsageError("--verify and --dynamic_batch are for an .onnx or .py output")
    set_random_seed(0)
    definition = common.read_model(flags)
    if suffix == ".py":
        _do_without_datasets(flags, definition)
    shapes = common.obey_shapes(flags, definition)
    net = common.load_trained_model(flags, definition)
    if net.params and not flags.weights:
        logger.warning("No --weights were given, so the parameters come from their fillers.")
    if suffix in _WEIGHT_SUFFIXES:
        net.save(flags.output)
        return 0
    for name, shape in shapes.items():
        net.blobs[name].reshape(shape)
    if flags.verify:
        feed_random_inputs(net)
    if suffix == ".py":
        if (difference := export_torch(net, flags.output, verify=flags.verify)) is not None:
            print(f"The largest difference from PyTorch, with gradients, is {difference:.3g}.")
        return 0
    options = {"dynamic_batch": flags.dynamic_batch, "verify": flags.verify}
    difference = export_onnx(net, flags.output, **options)
    if difference is None:
        return 0
    print(f"The largest difference from ONNX Runtime is {difference:.3g}.")
    if not difference <= TOLERANCE:
        logger.error("%s was written, but differs by more than %g", flags.output, TOLERANCE)
    return int(not difference <= TOLERANCE)


def _do_without_datasets(flags: Namespace, definition: NetDefinition) -> None:
    """Put inputs in place of the data layers whose source is absent, or that --shape names.

    In PyTorch their tops are arguments anyway, so only the shapes matter.
    """
    state = common.state_of(flags, definition)
    layers = {i: layer for i, layer in enumerate(definition.layers) if is_included(layer, state)}
    params = [layer.param for layer in layers.values()]
    fed = [param for param in params if param.type == "Input" or stand_ins.reads_files(param)]
    shapes = common.given_shapes(flags, [name for param in fed for name in param.top])
    for index, layer in layers.items():
        if not stand_ins.reads_files(layer.param):
            continue
        problem = stand_ins.why_no_source(layer.param)
        if problem or not shapes.keys().isdisjoint(layer.param.top):
            if not (stand_in := stand_ins.as_input(layer, shapes)):
                known = stand_ins.top_shapes(layer.param, shapes)
                wanted = " ".join(f"--shape {name}=SIZES" for name in known if known[name] is None)
                why = f"{problem} " if problem else ""
                raise UsageError(f"{layer.describe()}: {why}To export without it, add {wanted}")
            definition.layers[index] = stand_in
