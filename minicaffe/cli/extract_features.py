"""`minicaffe extract_features`: runs a net over its data, and stores blobs a sample at a time."""

from contextlib import ExitStack
from pathlib import Path

import minicaffe
from minicaffe.cli import common, nets
from minicaffe.cli.parser import Parser
from minicaffe.data.databases import BACKENDS, create_database
from minicaffe.errors import ShapeError, UsageError
from minicaffe.formats.blobs import array_to_datum
from minicaffe.glog import logger


def extract_features(parser: Parser) -> None:
    add = parser.add_argument
    add("weights", type=common.file_list, help="the trained weights")
    add("model", help="a net's prototxt, with a data layer")
    add("blobs", type=common.comma_list, help="the blobs to store, with commas between")
    add("databases", type=common.comma_list, help="a new database for each, with commas between")
    add("batches", type=int, help="how many batches to run")
    add("backend", nargs="?", default="lmdb", type=str.lower, choices=BACKENDS)
    add("mode", nargs="?", type=str.upper, choices=["CPU", "GPU"], help="the kind of device")
    add("gpu", nargs="?", metavar="device", help="its number, as device_query lists them")
    common.add_state_flags(parser)
    flags = parser.parse()
    paths = {Path(path).resolve() for path in flags.databases}
    if not 0 < len(flags.blobs) == len(paths) == len(flags.databases):
        raise UsageError("each blob needs a database of its own")
    if flags.batches < 1:
        raise UsageError(f"the number of batches must be above 0, but is {flags.batches}")
    if flags.mode == "CPU":
        minicaffe.set_mode_cpu()
    net = nets.load_model(flags, nets.read_model(flags), keep=flags.blobs)
    nets.require_trained(flags, net)
    if net.inputs:
        raise UsageError(f'nothing fills the input "{net.inputs[0]}"; the net needs a data layer')

    counts = [0] * len(flags.blobs)
    with ExitStack() as stack:
        puts = [stack.enter_context(create_database(p, flags.backend)) for p in flags.databases]
        for _ in range(flags.batches):
            arrays = net.forward(flags.blobs)
            for index, name in enumerate(flags.blobs):
                blob = net.blobs[name]
                if len(blob.shape) > 4:
                    raise ShapeError(f'a record holds three axes, and "{name}" has more')
                for sample in arrays[name].reshape(
                    blob.num, blob.channels, blob.height, blob.width
                ):
                    puts[index](f"{counts[index]:010}", array_to_datum(sample))
                    counts[index] += 1
    for name, count, path in zip(flags.blobs, counts, flags.databases):
        logger.info('Stored %d samples of "%s" in %s', count, name, path)
