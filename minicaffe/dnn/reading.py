"""Reads a net from files or from buffers, in the ways that OpenCV's functions take them."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from minicaffe.dnn.table import Table
from minicaffe.errors import DefinitionError
from minicaffe.formats.diagnose import Problem
from minicaffe.formats.files import InMemory, StrPath
from minicaffe.formats.prototxt import read_net
from minicaffe.formats.weights import read_weights
from minicaffe.glog import logger
from minicaffe.graph.dialects.unit_norms import mark_unit_norms
from minicaffe.graph.rules import select_layers, state_for
from minicaffe.layers import registry
from minicaffe.proto.caffe_pb2 import TEST, NetState

_BUFFERS = (bytes, bytearray, memoryview, np.ndarray)


def read(prototxt: Any, caffemodel: Any) -> tuple[Table, str]:
    """Return the layers with their weights, and how a message names the source of those."""
    problems: list[Problem] = []
    net = read_net(_source(prototxt, "bufferProto"), registry.declared_blocks(), problems)
    for problem in problems:
        if not problem.unknown_field.endswith("_param"):
            raise DefinitionError(str(problem))
        logger.warning("%s It is skipped, as in OpenCV.", problem)
    layers = select_layers(net, state_for(net, TEST, NetState(phase=TEST)))
    layers = mark_unit_norms(layers, net.layers)
    if caffemodel is None or (isinstance(caffemodel, (str, *_BUFFERS)) and not len(caffemodel)):
        return Table(layers, []), "the script"
    source = _source(caffemodel, "bufferModel")
    return Table(layers, read_weights(source)), os.fspath(source)


def caffe_files(
    model: Any = "",
    config: Any = "",
    framework: Any = "",
    *_: Any,
    bufferModel: Any = None,
    bufferConfig: Any = None,
    **others: Any,
) -> tuple[Any, Any] | None:
    """Return the prototxt and the weights among `readNet`'s arguments, if they are Caffe's."""
    if bufferModel is not None or isinstance(config, _BUFFERS):  # the framework comes first
        name = model or framework
        bufferModel = config if bufferModel is None else bufferModel
        bufferConfig = framework if bufferConfig is None else bufferConfig
        return (bufferConfig, bufferModel) if str(name).lower() == "caffe" else None
    first, second = (Path(path or "").suffix.lower() for path in (model, config))
    if first == ".prototxt" or second == ".caffemodel":
        return model, config
    is_caffe = first == ".caffemodel" or second == ".prototxt" or framework.lower() == "caffe"
    return (config, model) if is_caffe else None


def _source(given: Any, name: str) -> StrPath:
    return InMemory(name, bytes(given)) if isinstance(given, _BUFFERS) else given
