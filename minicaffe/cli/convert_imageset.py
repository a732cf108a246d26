"""`minicaffe convert_imageset`: a database of image files. `convert_annoset` builds on it."""

import os
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

import numpy as np
from google.protobuf.message import Message

from minicaffe.cli.database_flags import add_backend_flag, add_shuffle_flags, shuffled
from minicaffe.cli.parser import Parser
from minicaffe.data import images, lists
from minicaffe.data.databases import create_database
from minicaffe.errors import DataError, FileError, UsageError, shape_text
from minicaffe.formats.blobs import array_to_datum
from minicaffe.formats.files import read_bytes
from minicaffe.glog import logger
from minicaffe.proto.caffe_pb2 import Datum

_LONGEST_KEY = 255  # bytes, as Caffe's tool cuts them; LMDB takes no more than 511


def convert_imageset(parser: Parser) -> None:
    add_image_flags(parser, '"name label"')
    parser.switch("skip_unreadable", "leave out missing and damaged images, with a warning")
    flags = parse_image_flags(parser)
    entries = lists.read_image_list(flags.list)

    def record(entry: lists.Entry, datum: Datum, size: images.Size) -> Datum:
        if datum.encoded:  # as in Caffe's records
            return Datum(data=datum.data, label=entry.label, encoded=True)
        datum.label = entry.label
        return datum

    store_images(entries, flags, lambda size: flags.size, record, flags.skip_unreadable)


def add_image_flags(parser: Parser, line: str) -> None:
    parser.add_argument("root", help="what goes in front of each name in the list")
    parser.add_argument("list", help=f"a text file with a line of {line} for each image")
    parser.add_argument("database", help="the folder to make")
    add_backend_flag(parser)
    parser.switch("gray", "store one channel")
    add_shuffle_flags(parser)
    parser.flag("resize_height", "default: keep the size", type=int, default=0)
    parser.flag("resize_width", "default: keep the size", type=int, default=0)
    parser.switch("check_size", "refuse images that differ in size")
    parser.switch("encoded", "store image files, not pixels")
    parser.flag("encode_type", "such as png or jpg (default: that of each file)", default="")


def parse_image_flags(parser: Parser) -> Namespace:
    """Return the flags, with the two sides as `size`, which may be None."""
    flags = parser.parse()
    size = flags.resize_height, flags.resize_width
    if min(size) < 0 or bool(size[0]) != bool(size[1]):
        raise UsageError("--resize_height and --resize_width go together, and must be above 0")
    flags.size = size if size[0] else None
    return flags


def store_images(
    entries: list[lists.Entry],
    flags: Namespace,
    new_size: Callable[[images.Size], images.Size | None],
    record: Callable[[lists.Entry, Datum, images.Size], Message],
    skip_unreadable: bool,
) -> None:
    """Write the database. Both functions are given the size that an image has in its file."""
    flags.root = lists.root_prefix(flags.root, entries[0].name)
    if flags.shuffle:
        logger.info("Shuffling data")
        entries = [entries[index] for index in shuffled(len(entries), flags.seed)]
    logger.info("A total of %d images.", len(entries))
    count, first_shape = 0, None
    with create_database(flags.database, flags.backend) as put:
        for index, entry in enumerate(entries):
            path = flags.root + entry.name
            try:
                with lists.at_line(flags.list, entry):
                    if index > count and not os.path.lexists(path):
                        # Only the first is explained: that takes a search of its whole folder.
                        raise FileError(f"{path}: the image does not exist.")
                    image = images.read_image(path, not flags.gray)
            except (FileError, DataError) as error:
                if not skip_unreadable:
                    raise type(error)(f"{error} (--skip_unreadable leaves it out)") from None
                logger.warning("%s", error)
                continue
            size = image.shape[1], image.shape[2]
            with lists.at_line(flags.list, entry):
                datum = _datum(path, image, new_size(size) or size, flags)
            shape = datum.channels, datum.height, datum.width
            first_shape = first_shape or shape
            if flags.check_size and shape != first_shape:
                raise DataError(
                    f"{flags.list}:{entry.line}: {entry.name} is {shape_text(shape)}, but the "
                    f"first image is {shape_text(first_shape)}"
                )
            key = os.fsencode(f"{index:08}_{entry.name}")[:_LONGEST_KEY]
            put(os.fsdecode(key), record(entry, datum, size))
            count += 1
            if count % 1000 == 0:
                logger.info("Processed %d files.", count)
        if not count:
            raise DataError(f"{flags.list}: none of the images could be read")
    if count % 1000:
        logger.info("Processed %d files.", count)


def _datum(path: str, image: np.ndarray, size: images.Size, flags: Namespace) -> Datum:
    is_resized = size != image.shape[1:]
    if is_resized:
        image = images.resize(image, size)
    if not flags.encoded and not flags.encode_type:
        datum = array_to_datum(image)
        datum.encoded = False
        return datum
    own = _format(Path(path).suffix)
    wanted = _format(flags.encode_type) or own
    is_kept = wanted == own and not is_resized
    contents = images.repaired(read_bytes(path, "image")) if is_kept else b""
    if not contents or not _holds(contents, image):  # encoding a JPEG again loses quality
        contents = images.encode(image, f".{wanted}")
    return Datum(channels=len(image), height=size[0], width=size[1], data=contents, encoded=True)


def _holds(contents: bytes, image: np.ndarray) -> bool:
    """Say whether a data layer would get this image from the file as it is, EXIF unheeded."""
    try:
        return np.array_equal(images.decode(contents, None), image)
    except DataError:
        return False


def _format(suffix: str) -> str:
    return suffix.lower().lstrip(".").replace("jpeg", "jpg")
