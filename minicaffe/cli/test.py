"""`minicaffe test`."""

from minicaffe.cli import common, nets
from minicaffe.cli.parser import Parser
from minicaffe.errors import UsageError
from minicaffe.glog import logger
from minicaffe.solvers.average_precision import AP_VERSIONS
from minicaffe.solvers.scoring import Score, detection_tables, output_lines


def test(parser: Parser) -> None:
    common.add_model_flags(parser, phase=None)
    common.add_weights_flag(parser, required=True)
    parser.flag("iterations", "how many batches to score (default: 50)", type=int, default=50)
    text = "how a detector's average precision is taken (default: Integral)"
    parser.flag("ap_version", text, default="Integral", choices=list(AP_VERSIONS))
    parser.switch("show_per_class_result", "print a detector's average precision for each class")
    common.add_device_flag(parser)
    flags = parser.parse()
    if flags.iterations < 1:
        raise UsageError(f"--iterations must be at least 1, not {flags.iterations}")
    if not flags.weights:
        raise UsageError("--weights names no file")

    net = nets.load_model(flags, nets.read_model(flags), keep=[])
    nets.require_trained(flags, net)
    if net.inputs:
        logger.warning("Nothing feeds the input(s) %s, so they are zero", ", ".join(net.inputs))
    logger.info("Running for %d iterations.", flags.iterations)
    score = Score(net, detection_tables(net), flags.ap_version)
    for batch in range(flags.iterations):
        for line in output_lines(net, score.run_batch(), weighted=False):
            logger.info("Batch %d, %s", batch, line)
    logger.info("Loss: %g", score.loss)
    for line in score.lines("{text}", flags.show_per_class_result):
        logger.info("%s", line)
