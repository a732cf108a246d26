"""Darknet's pooling of the same size, for the nets that cannot be wired without it.

darknet2caffe's Caffe gives a 2 x 2 pooling of stride 1 one more row and column, and no field says
so. In YOLOv3-tiny a later Concat needs them. A net that Caffe can wire keeps Caffe's sizes.
"""

from collections.abc import Sequence

from minicaffe.errors import MinicaffeError, ShapeError
from minicaffe.layers.pooling import Pooling
from minicaffe.net.node import Node, reshape_from
from minicaffe.proto.caffe_pb2 import PoolingParameter


def attach_node(node: Node, earlier: Sequence[Node]) -> None:
    """Set a node up. If its bottoms do not fit together, see whether they do in Darknet."""
    try:
        node.attach()
    except ShapeError:
        if node.layer.type not in ("Concat", "Eltwise") or not _mend(node, earlier):
            raise
    if _candidates([node]) and any(pooling.keeps_size for pooling in _candidates(earlier)):
        _keep_sizes([node], True)  # the fork treats all alike
        node.layer.warn("keeps its bottom's size, as in Darknet and like the pooling before it")


def _mend(node: Node, earlier: Sequence[Node]) -> bool:
    poolings = _candidates(earlier)
    if not poolings or poolings[0].keeps_size:
        return False
    try:
        _keep_sizes(earlier, True)
        for given, blob in zip(node.forward_bottom, node.bottom):
            given.reshape(blob.shape)
        node.attach()
    except MinicaffeError:
        _keep_sizes(earlier, False)
        return False
    for pooling in poolings:
        pooling.warn(
            "keeps its bottom's size, as in Darknet. Caffe gives one row and column fewer, with "
            f'which the bottoms of "{node.layer.name}" do not fit together.'
        )
    return True


def _candidates(nodes: Sequence[Node]) -> list[Pooling]:
    """Return the poolings that are one row and column short of keeping the size."""
    return [
        layer
        for layer in (node.layer for node in nodes)
        if isinstance(layer, Pooling)
        and (layer.type, layer.method, layer.stride) == ("Pooling", PoolingParameter.MAX, (1, 1))
        and all(side == 2 * pad + 2 for side, pad in zip(layer.kernel, layer.pad))
    ]


def _keep_sizes(nodes: Sequence[Node], keeps: bool) -> None:
    poolings = _candidates(nodes)
    for pooling in poolings:
        pooling.keeps_size = keeps
    reshape_from(set(poolings), nodes)
