"""`minicaffe deploy`: a train_val prototxt in, a deploy prototxt out."""

from minicaffe.cli import common, nets
from minicaffe.cli.parser import Parser
from minicaffe.errors import UsageError
from minicaffe.formats import files, prototxt
from minicaffe.formats.diagnose import Problem
from minicaffe.layers import registry
from minicaffe.porting.deploy import deploy_net, input_names


def deploy(parser: Parser) -> None:
    common.add_model_and_output(parser, "the prototxt to write (default: print it)")
    common.add_state_flags(parser)
    parser.flag("batch_size", "of the inputs (default: 1)", type=int, default=1)
    common.add_shape_flag(parser, "the whole shape of an input")
    flags = parser.parse()
    model, output = common.model_and_output(flags)
    if flags.batch_size < 1:
        raise UsageError(f"--batch_size must be at least 1, but is {flags.batch_size}")
    common.check_output(output, kind=files.is_text)
    problems: list[Problem] = []
    net = prototxt.read_net(model, registry.declared_blocks(), problems)
    shapes = common.given_shapes(flags, input_names(net))
    state = nets.state_of(flags, net)
    text = prototxt.net_text(deploy_net(net, state, shapes, flags.batch_size, problems))
    if output:
        files.write_text(output, text)
    else:
        print(text, end="")
