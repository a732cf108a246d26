"""Writes a net as an ONNX file, and holds that against ONNX Runtime."""

from typing import Any

import numpy as np

from minicaffe import optional
from minicaffe.convert.compare import difference, difference_of_rows
from minicaffe.convert.onnx.graph import FLOAT, OPSET, Graph, Tensor
from minicaffe.convert.onnx.walk import build_graph
from minicaffe.convert.twin import twin_of
from minicaffe.device import public_call
from minicaffe.errors import FileError, UsageError
from minicaffe.formats import files
from minicaffe.formats.files import StrPath
from minicaffe.layers.forks.detection import result_files
from minicaffe.net.engine import Engine
from minicaffe.net.net import Net
from minicaffe.net.wiring import Wiring

_IR_VERSION = 7  # the oldest that has our opset, so that old runtimes load the file too


def export_onnx(
    net: Net, path: StrPath, *, dynamic_batch: bool = False, verify: bool = False
) -> float | None:
    """Write a net, at its present input shapes and with its weights, as ONNX.

    With `verify`, both minicaffe and ONNX Runtime run on the inputs that the net holds, and the
    largest difference is returned, relative to the largest value of its output where that is
    above 1. The net itself stays as it is.
    """
    onnx = optional.require("onnx", "onnx", "Exporting to ONNX")
    runtime = optional.require("onnxruntime", "onnx", "Verifying an export") if verify else None
    with public_call():
        net.loader.require_filled()
        net.reshape()
        graph = build_graph(net.engine.wiring, dynamic_batch)
        if (size := sum(a.nbytes for a in graph.constants.values())) > files.MAX_FILE_BYTES - 2**24:
            raise FileError(f"cannot write {path}: {size:,} bytes of weights are too many for ONNX")
        contents = _model(onnx, graph, net.name or "net").SerializeToString()
        gap = _largest_difference(runtime, net.engine.wiring, contents) if runtime else None
    with files.atomic_path(path) as temporary:
        temporary.write_bytes(contents)
    return gap


def _model(onnx: Any, graph: Graph, name: str) -> Any:
    helper = onnx.helper

    def declared(tensor: Tensor) -> Any:
        shape = [
            size if axis not in tensor.varying else "batch" if tensor in graph.inputs else None
            for axis, size in enumerate(tensor.shape)
        ]
        return helper.make_tensor_value_info(tensor.name, FLOAT, shape)

    nodes = [
        helper.make_node(op.type, op.inputs, op.outputs, op.outputs[0], **op.attributes)
        for op in graph.operators
    ]
    constants = [onnx.numpy_helper.from_array(a, key) for key, a in graph.constants.items()]
    inputs, outputs = ([declared(t) for t in side] for side in (graph.inputs, graph.outputs))
    return helper.make_model(
        helper.make_graph(nodes, name, inputs, outputs, constants),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=_IR_VERSION,
        producer_name="minicaffe",
    )


def _largest_difference(runtime: Any, wiring: Wiring, contents: bytes) -> float:
    inputs = {name: wiring.by_name[name].values.read().copy() for name in wiring.inputs}
    options = runtime.SessionOptions()
    options.log_severity_level = 4
    try:
        session = runtime.InferenceSession(contents, options, ["CPUExecutionProvider"])
        theirs = session.run(None, inputs)
    except Exception as error:  # its classes have no base of their own
        problem = f"ONNX Runtime cannot run the export, so nothing was written: {error}"
        raise UsageError(problem) from error
    sources = [node for node in wiring.nodes if node.layer.type == "Input"]
    twin, _ = twin_of(wiring, sources, force_backward=False)
    with result_files.paused():
        Engine(twin).forward()
    detections = [node.top[0] for node in twin.nodes if node.layer.traits.detects]
    ours = [twin.by_name[name] for name in wiring.outputs]
    differences = [
        (difference_of_rows if blob in detections else difference)(blob.values.read(), found)
        for blob, found in zip(ours, theirs)
    ]
    return float(np.max(differences, initial=0))
