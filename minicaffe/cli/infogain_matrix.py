"""`minicaffe infogain_matrix`."""

import re
from argparse import ArgumentTypeError

from minicaffe.cli import common
from minicaffe.cli.parser import Parser
from minicaffe.data import infogain
from minicaffe.glog import logger

_MOST_CLASSES_LOGGED = 100


def counts(text: str) -> list[float]:
    if re.search(r"\d,\d", text) and re.search(r"\d\s+\d", text):
        raise ArgumentTypeError("write the counts without a thousands separator")
    return [float(word) for word in text.replace(",", " ").split()]


def infogain_matrix(parser: Parser) -> None:
    parser.add_argument("output", help="the .binaryproto to write")
    parser.flag("counts", "the samples of each class, with commas between", type=counts)
    parser.flag("labels", "a database, an image list, HDF5 data, or labels in text, .npy or .npz")
    parser.flag("costs", "a CSV or .npy table with a row for each true class")
    parser.flag("method", "default: inverse", choices=infogain.METHODS, default="inverse")
    parser.flag("beta", "for the effective number (default: 0.999)", type=float, default=0.999)
    parser.flag("classes", "how many there are (default: the highest label + 1)", type=int)
    parser.flag("ignore_label", "a label that is not counted", type=int)
    parser.flag(
        "max_weight",
        f"scale down until no row sums to more (default: {infogain.MAX_WEIGHT:g})",
        type=float,
        default=infogain.MAX_WEIGHT,
    )
    flags = parser.parse()
    common.check_output(flags.output, flags.labels, flags.costs, kind=common.is_blob)
    matrix = infogain.infogain_matrix(**vars(flags))
    for label, weight in enumerate(matrix.sum(1)[:_MOST_CLASSES_LOGGED]):
        logger.info("Weight of class %d: %g", label, weight)
    logger.info("Wrote a %d x %d matrix to %s", *matrix.shape, flags.output)
