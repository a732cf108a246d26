"""`minicaffe tune`: times the candidate tiles of a net's products, and keeps the winners."""

from minicaffe import device
from minicaffe.cli import common, nets
from minicaffe.cli.parser import Parser
from minicaffe.cli.random_inputs import feed_random_inputs
from minicaffe.layers.forks.detection import result_files
from minicaffe.ops import tuning


def tune(parser: Parser) -> None:
    common.add_model_flags(parser)
    common.add_shape_flag(parser, "the shape to tune an input at")
    common.add_device_flag(parser)
    flags = parser.parse()
    net = nets.load_model(flags, nets.read_model(flags))
    feed_random_inputs(net)
    with device.public_call(), result_files.paused(), tuning.search() as trials:
        net.engine.forward()
        net.engine.backward()
    if not trials:
        print("There is nothing to tune: only the GPU kernels' products have a choice of tiles.")
        return
    for number, trial in enumerate(trials.values()):
        times = f"{1e3 * trial.default:9.3f} ms -> {1e3 * trial.best:9.3f} ms"
        print(f"product {number:3}: {times}  {trial.winner}")
    print(f"The winners for {device.current().name} are in {tuning.cache_file(device.current())}")
