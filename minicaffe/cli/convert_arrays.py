"""The commands that make a database from arrays: idx files, or an .npz file."""

from argparse import Namespace

import numpy as np

from minicaffe.cli.database_flags import add_backend_flag, add_shuffle_flags, shuffled
from minicaffe.cli.parser import Parser
from minicaffe.data import arrays
from minicaffe.data.databases import write_database
from minicaffe.errors import UsageError, shape_text
from minicaffe.glog import logger


def convert_mnist_data(parser: Parser) -> None:
    parser.add_argument("images", help="an idx file of images; it may end in .gz")
    parser.add_argument("labels", help="an idx file of labels")
    parser.add_argument("database", help="the folder to make")
    add_backend_flag(parser)
    flags = parser.parse()
    pictures = arrays.read_idx(flags.images, "file of images")
    labels = arrays.read_idx(flags.labels, "file of labels")
    if pictures.ndim == 1 and labels.ndim > 1:
        raise UsageError("the file of images comes first, and the file of labels second")
    _store_arrays(pictures, labels, flags)


def convert_npz(parser: Parser) -> None:
    parser.add_argument("npz", help="a file from numpy.savez")
    parser.add_argument("database", help="the folder to make")
    add_backend_flag(parser)
    parser.flag("data", f"the array of images (default: {', '.join(arrays.IMAGE_NAMES)})")
    parser.flag("label", f"the array of labels (default: {', '.join(arrays.LABEL_NAMES)})")
    parser.switch("channels_last", "the images are N x H x W x C")
    add_shuffle_flags(parser)
    flags = parser.parse()
    pictures = arrays.read_npz(flags.npz, flags.data, arrays.IMAGE_NAMES, "images (--data)")
    labels, names = None, arrays.npz_names(flags.npz)
    usual = next(filter(names.__contains__, arrays.IMAGE_NAMES), flags.data)
    if not flags.label and len(names) > 2 and flags.data not in (None, usual):
        raise UsageError(f'the usual labels go with "{usual}"; name those of --data with --label')
    if flags.label or len(names) > 1:
        labels = arrays.read_npz(flags.npz, flags.label, arrays.LABEL_NAMES, "labels (--label)")
    if pictures.ndim == 4 and flags.channels_last:
        pictures = pictures.transpose(0, 3, 1, 2)
    elif pictures.ndim == 4 and pictures.shape[3] in (1, 3) and pictures.shape[1] > 4:
        logger.warning("The last axis looks like channels. If it is, pass --channels_last.")
    if (
        flags.shuffle
        and pictures.ndim
        and (labels is None or labels.shape[:1] == pictures.shape[:1])
    ):
        order = shuffled(len(pictures), flags.seed)
        pictures, labels = pictures[order], None if labels is None else labels[order]
    _store_arrays(pictures, labels, flags)


def _store_arrays(pictures: np.ndarray, labels: np.ndarray | None, flags: Namespace) -> None:
    write_database(flags.database, pictures, labels, flags.backend)
    logger.info("A total of %d items, each %s.", len(pictures), shape_text(pictures.shape[1:]))
