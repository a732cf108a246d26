"""A copy of a net to verify an export on, since a pass changes statistics and states."""

from collections.abc import Container
from dataclasses import replace

import numpy as np

from minicaffe.blob import Blob
from minicaffe.glog import warnings_sent_to
from minicaffe.net.fused import blamed
from minicaffe.net.node import Node
from minicaffe.net.wiring import Wiring
from minicaffe.proto.caffe_pb2 import LayerParameter


def twin_of(
    original: Wiring, sources: Container[Node], force_backward: bool
) -> tuple[Wiring, dict[Node, Node]]:
    """Return the copy, and each node's twin. `sources` become Inputs that hold their next batch."""
    wiring, twins = Wiring(), {}
    inputs: dict[Blob, np.ndarray] = {}
    with warnings_sent_to(lambda warning: None):  # the net itself has given them
        for node in original.nodes:
            layer, definition = node.layer, node.layer.definition
            if node in sources or layer.type == "DummyData":
                arrays = _next_batch(node)
                param = LayerParameter(name=layer.name, type="Input", top=layer.param.top)
                for array in arrays:
                    param.input_param.shape.add(dim=array.shape)
                twins[node] = wiring.add(replace(definition, param=param))
                inputs |= zip(twins[node].top, arrays)
            else:
                twins[node] = wiring.add(definition)
            own = twins[node].layer
            if len(own.blobs) < len(layer.blobs):  # those that came with the weights
                own.blobs.extend(own.spare)
                own.spare = []
            for blob, copy in zip(layer.blobs, own.blobs):
                copy.values.write(blob.values.read())
        wiring.finish(force_backward)
    for blob, array in inputs.items():
        blob.values.write(array)
    return wiring, twins


def _next_batch(node: Node) -> list[np.ndarray]:
    state = node.layer.state()
    blamed(node, node.forward)
    node.layer.restore(state)
    return [blob.values.read().copy() for blob in node.top]
