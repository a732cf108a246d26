"""`minicaffe run`: one pass over arrays or images, printed or saved."""

import zipfile
from argparse import Namespace
from collections.abc import Mapping, Sequence

import numpy as np

from minicaffe.cli import common, inputs, nets
from minicaffe.cli.parser import Parser
from minicaffe.cli.random_inputs import feed_random_inputs
from minicaffe.errors import FileError, UsageError, printable, shape_text
from minicaffe.formats import files
from minicaffe.glog import logger
from minicaffe.net.net import Net
from minicaffe.seeding import set_random_seed

_MOST_VALUES_PRINTED = 200


def run(parser: Parser) -> None:
    flags = _parse(parser)
    if flags.seed is not None:
        set_random_seed(flags.seed)
    labels = _read_labels(flags.labels) if flags.labels else None
    definition = nets.read_model(flags)
    definition.param.force_backward |= flags.backward
    layers = nets.input_layers(flags, definition)
    arrays, images = inputs.read(layers, flags) if flags.files else ({}, [])
    shapes = {name: array.shape for name, array in arrays.items()}
    net = nets.load_model(flags, definition, None if flags.backward else flags.blobs, shapes)
    nets.require_trained(flags, net)
    for name, array in arrays.items():
        net.blobs[name].data[...] = array
    if not flags.files:
        feed_random_inputs(net)
        if net.inputs:
            logger.warning("No files were given, so the inputs are random.")

    results = net.forward(flags.blobs)
    if flags.backward:
        results |= _gradients(net, flags.blobs)
    if flags.output:
        _save(flags.output, results)
    if labels or flags.top:
        _print_classes(_scores(net, flags.blobs), images, labels, flags)
    elif not flags.output:
        _print_arrays(results)


def _parse(parser: Parser) -> Namespace:
    text = "an .npy or .npz file, or an image. With none, the inputs are random"
    parser.add_argument("files", nargs="*", metavar="[INPUT=]FILE", help=text)
    common.add_model_flags(parser)
    common.add_weights_flag(parser)
    common.add_device_flag(parser)
    common.add_shape_flag(parser, "the shape of an input, which images are resized to")
    parser.flag("blobs", "blobs to show beside the outputs", type=common.comma_list, default=[])
    parser.switch("backward", "run backward too, and show the gradients")
    parser.flag("output", "an .npz file to save the results in, instead of printing them")
    parser.flag("seed", "makes random weights and inputs repeatable", type=int)
    parser.flag("mean", "to subtract from images: numbers such as 104,117,123, or a mean file")
    parser.flag("scale", "multiplies images, after the mean (default: 1)", type=float, default=1.0)
    orders = {"choices": ["BGR", "RGB"], "type": str.upper, "default": "BGR"}
    parser.flag("channel_order", "the order that the net expects (default: BGR)", **orders)
    parser.flag("labels", "a text file with a class name on each line")
    parser.flag("top", "print this many best classes (default with --labels: 5)", type=int)
    flags = parser.parse()
    inputs_named = [word.rpartition("=")[2] for word in flags.files]
    common.check_output(
        flags.output, *flags.weights, *flags.files, *inputs_named, kind=common.is_zip
    )
    if flags.top is not None and flags.top < 1:
        raise UsageError(f"--top must be at least 1, but is {flags.top}")
    return flags


def _gradients(net: Net, blobs: Sequence[str]) -> dict[str, np.ndarray]:
    """Differentiate the loss or, in a net without one, the sum of the outputs."""
    if not any(net.blob_loss_weights.values()):
        for name in net.outputs:
            net.blobs[name].diff[...] = 1
    gradients = {f"diff/{name}": diff for name, diff in net.backward(blobs).items()}
    for name, params in net.params.items():
        gradients |= {f"param_diff/{name}/{index}": blob.diff for index, blob in enumerate(params)}
    return gradients


def _save(path: str, arrays: Mapping[str, np.ndarray]) -> None:
    # np.savez takes names as keywords, so it cannot save a blob called "file".
    with files.atomic_path(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array)


def _print_arrays(arrays: Mapping[str, np.ndarray]) -> None:
    for name, array in arrays.items():
        values = np.array2string(array, precision=6, threshold=_MOST_VALUES_PRINTED)
        shape = f" ({shape_text(array.shape)})" if array.ndim else ""
        print(f"{printable(name)}{shape} =", values, sep="\n" if array.ndim else " ")


def _read_labels(path: str) -> list[str]:
    text = files.read_text(path, "labels file")
    return [printable(" ".join(line.split())) for line in text.split("\n") if line.strip()]


def _scores(net: Net, blobs: Sequence[str]) -> np.ndarray:
    """Return samples x classes from the first of --blobs, or else from the net's last output."""
    outputs = [name for name in net.blobs if name in net.outputs and net.blobs[name].shape]
    if not (blobs or outputs):
        raise UsageError("no output of this net has a score for each class; name one with --blobs")
    name = blobs[0] if blobs else outputs[-1]
    scores = np.atleast_2d(net.blobs[name].data)
    if np.prod(scores.shape[2:]) != 1:
        shape = shape_text(scores.shape)
        raise UsageError(f'"{name}" is {shape}, not N x classes; name the scores with --blobs')
    return scores.reshape(scores.shape[:2])


def _print_classes(
    scores: np.ndarray, images: Sequence[str], labels: Sequence[str] | None, flags: Namespace
) -> None:
    samples, classes = scores.shape
    if labels and len(labels) != classes:
        raise FileError(
            f"{flags.labels}: has {len(labels)} labels, but the net has {classes} classes"
        )
    titles = images if len(images) == samples else [f"sample {index}" for index in range(samples)]
    for title, row in zip(titles, scores):
        print(printable(title))
        for index in np.argsort(-row, kind="stable")[: flags.top or 5]:
            print(f"{row[index]:10.4f}  {labels[index] if labels else f'class {index}'}")
