"""`minicaffe convert_annoset`: a database of images and their boxes, for AnnotatedData."""

import os
from argparse import Namespace

from minicaffe.cli.convert_imageset import add_image_flags, parse_image_flags, store_images
from minicaffe.cli.parser import Parser
from minicaffe.data import annotations, lists
from minicaffe.data.augment.resize import MAX_SIDE
from minicaffe.data.images import Size
from minicaffe.data.label_maps import classes_by_name
from minicaffe.errors import FileError, UsageError
from minicaffe.glog import logger
from minicaffe.proto.annotations_pb2 import AnnotatedDatum
from minicaffe.proto.caffe_pb2 import Datum


def convert_annoset(parser: Parser) -> None:
    add_image_flags(parser, '"image annotation", or for classification "image label",')
    kinds = ("classification", "detection")
    parser.flag("anno_type", "default: classification", choices=kinds, default=kinds[0])
    parser.flag("label_type", "default: xml", choices=annotations.FORMS, default="xml")
    parser.flag("label_map_file", "the classes' names and numbers; detection needs it")
    parser.switch("check_label", "refuse a name that the label map lists twice")
    parser.flag("min_dim", "enlarge an image until its short side has this", type=int, default=0)
    parser.flag("max_dim", "keep its long side within this", type=int, default=0)
    flags = parse_image_flags(parser)
    if not all(0 <= side <= MAX_SIDE for side in (flags.min_dim, flags.max_dim)):
        raise UsageError(f"--min_dim and --max_dim must be from 0 to {MAX_SIDE}")
    if flags.list.lower().endswith((".json", ".xml")):
        raise UsageError(
            f'{flags.list} must be a text file with a line of "image annotation" for each image. '
            + annotations.SPLIT
        )
    if flags.anno_type == "detection":
        _store_boxes(flags)
    else:
        _store_labels(flags)


def _store_labels(flags: Namespace) -> None:
    def record(entry: lists.Entry, datum: Datum, size: Size) -> AnnotatedDatum:
        datum.label = entry.label
        return AnnotatedDatum(datum=datum)

    entries = lists.read_image_list(flags.list)
    if entries[0].name.endswith(tuple(f".{form}" for form in annotations.FORMS)):
        raise UsageError(f"{flags.list} names annotation files, so pass --anno_type=detection")
    store_images(entries, flags, lambda size: _new_size(size, flags), record, skip_unreadable=True)


def _store_boxes(flags: Namespace) -> None:
    if not flags.label_map_file:
        raise UsageError("--anno_type=detection needs a --label_map_file")
    classes = classes_by_name(flags.label_map_file, unique=flags.check_label)
    names = dict(lists.read_pair_list(flags.list))
    root = lists.root_prefix(flags.root, (first := next(iter(names))).name)
    if not any(os.path.lexists(root + name) for name in names.values()):
        missing = root + names[first]
        raise FileError(f"{flags.list}: none of its annotation files exists, such as {missing}")

    def record(entry: lists.Entry, datum: Datum, size: Size) -> AnnotatedDatum:
        path, datum.label = flags.root + names[entry], -1
        if os.path.lexists(path):
            groups = annotations.read_groups(path, flags.label_type, classes, size)
        else:
            groups, place = [], f"{flags.list}:{entry.line}"
            logger.warning("%s: %s does not exist, so the image gets no boxes", place, path)
        return AnnotatedDatum(datum=datum, type=AnnotatedDatum.BBOX, annotation_group=groups)

    store_images([*names], flags, lambda size: _new_size(size, flags), record, skip_unreadable=True)


def _new_size(size: Size, flags: Namespace) -> Size | None:
    if not (flags.min_dim or flags.max_dim):
        return flags.size
    factor = max(flags.min_dim / min(size), 1)
    if flags.max_dim:
        factor = min(factor, flags.max_dim / max(size))
    return max(round(size[0] * factor), 1), max(round(size[1] * factor), 1)
