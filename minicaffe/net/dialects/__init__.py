"""Settles which fork's meaning a layer has, where only a later layer's shapes can tell.

The dialects that the definition alone can tell are in graph/dialects/.
"""

from collections.abc import Sequence

from minicaffe.net.dialects import darknet, priors
from minicaffe.net.node import Node


def attach_node(node: Node, earlier: Sequence[Node]) -> None:
    """Set a node up, with the earlier layers in the dialect that its bottoms need."""
    priors.choose_dialect(earlier, node)
    darknet.attach_node(node, earlier)
