"""The commands that rewrite old definitions and weight files in today's form."""

from google.protobuf import text_format
from google.protobuf.message import DecodeError

from minicaffe.cli.common import check_output, is_net
from minicaffe.cli.parser import Parser
from minicaffe.errors import FileError
from minicaffe.formats import files, prototxt
from minicaffe.formats.weights import read_weights
from minicaffe.layers import registry
from minicaffe.proto.caffe_pb2 import NetParameter


def upgrade_net_proto_text(parser: Parser) -> None:
    old, new = _paths(parser, "net prototxt")
    files.write_text(new, prototxt.net_text(prototxt.read_net(old, registry.declared_blocks())))


def upgrade_solver_proto_text(parser: Parser) -> None:
    old, new = _paths(parser, "solver prototxt")
    files.write_text(new, text_format.MessageToString(prototxt.read_solver(old), as_utf8=True))


def upgrade_net_proto_binary(parser: Parser) -> None:
    old, new = _paths(parser, ".caffemodel")
    read_weights(old)  # explains a file of another kind
    try:
        net = NetParameter.FromString(files.read_bytes(old, "weights file"))
    except (DecodeError, UnicodeDecodeError):
        raise FileError(
            f"{old}: its layers are not in BVLC Caffe's binary form. To copy the weights alone, "
            'use "minicaffe export --output new.caffemodel".'
        ) from None
    if not (net.input_shape or net.input_dim):  # until 2016, Caffe saved the inputs' names alone
        net.ClearField("input")
    contents = prototxt.net_message(prototxt.define_net(net, old)).SerializePartialToString()
    with files.atomic_path(new) as temporary:
        temporary.write_bytes(contents)


def _paths(parser: Parser, kind: str) -> tuple[str, str]:
    parser.add_argument("input", help=f"the old {kind}")
    parser.add_argument("output", help="the file to write")
    flags = parser.parse()
    if kind.endswith("prototxt"):
        check_output(flags.output, kind=files.is_text)
    else:
        check_output(flags.output, kind=is_net, weights=True)
    return flags.input, flags.output
