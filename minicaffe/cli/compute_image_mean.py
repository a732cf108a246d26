"""`minicaffe compute_image_mean`."""

from minicaffe.cli.common import check_output, is_blob
from minicaffe.cli.database_flags import add_backend_flag
from minicaffe.cli.parser import Parser
from minicaffe.data.records import mean_image
from minicaffe.formats.blobs import write_binaryproto
from minicaffe.glog import logger


def compute_image_mean(parser: Parser) -> None:
    parser.add_argument("database", help="an LMDB or LevelDB folder")
    parser.add_argument("output", help="the .binaryproto to write", nargs="?")
    add_backend_flag(parser, "not needed: the folder shows it")
    flags = parser.parse()
    check_output(flags.output, kind=is_blob)
    mean = mean_image(flags.database)
    if flags.output:
        logger.info("Write to %s", flags.output)
        write_binaryproto(flags.output, mean[None])
    logger.info("Number of channels: %d", len(mean))
    for index, channel in enumerate(mean):
        logger.info("mean_value channel [%d]: %g", index, channel.mean())
