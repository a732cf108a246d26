"""`minicaffe draw`: a picture of a net, with the shapes of its blobs."""

from minicaffe.cli import common, nets
from minicaffe.cli.parser import Parser
from minicaffe.compat.draw import draw_net_to_file
from minicaffe.errors import MinicaffeError, UsageError
from minicaffe.formats.prototxt import read_net
from minicaffe.glog import logger
from minicaffe.graph.dialects import settle_dialects
from minicaffe.graph.rules import select_layers
from minicaffe.graph.splits import insert_splits
from minicaffe.layers import registry
from minicaffe.net.wiring import Wiring
from minicaffe.proto.caffe_pb2 import NetParameter
from minicaffe.proto.definition import LayerDefinition


def draw(parser: Parser) -> None:
    common.add_model_and_output(parser, "the picture to write: .svg, .png, .pdf or .dot")
    phases = ["TRAIN", "TEST", "ALL"]
    parser.flag("phase", "default: TEST", default="TEST", type=str.upper, choices=phases)
    common.add_state_flags(parser)
    parser.flag("rankdir", "TB (top to bottom, the default), BT, LR or RL", default="TB")
    parser.switch("display_lrm", "show the learning rate multipliers")
    parser.switch("run_python", "run the code of Python layers, to learn their shapes")
    flags = parser.parse()
    model, output = common.model_and_output(flags)
    if not output:
        raise UsageError("draw takes a model and a picture, as in: minicaffe draw lenet lenet.svg")

    definition = read_net(model, registry.declared_blocks())
    layers, shapes = definition.layers, {}
    if flags.phase != "ALL":
        layers = select_layers(definition, nets.state_of(flags, definition))
        shapes = _shapes(layers, definition.layers, flags.run_python)
    net = NetParameter(layer=[layer.param for layer in layers])
    draw_net_to_file(net, output, flags.rankdir.upper(), None, flags.display_lrm, shapes)


def _shapes(
    layers: list[LayerDefinition], whole_net: list[LayerDefinition], run_python: bool
) -> dict[str, tuple[int, ...]]:
    """Wire as far as it goes: a net whose data is elsewhere is still worth drawing."""
    wiring = Wiring()
    try:
        for layer in insert_splits(settle_dialects(layers, whole_net)):
            if layer.param.type == "Python" and not run_python:
                raise UsageError(f"{layer.describe()}: its code runs only with --run_python")
            wiring.add(layer)
    except MinicaffeError as error:
        logger.warning("Some shapes are left out: %s", error)
    tops = (zip(wiring.names_of(node.top), node.top) for node in wiring.nodes)
    return {name: blob.shape for named in tops for name, blob in named}
