"""Keeps in-place layers from spoiling values that are still needed.

Caffe lets them: a Dropout in place on a Sigmoid's top gives a wrong gradient there, silently.
"""

from collections import Counter
from collections.abc import Sequence

from minicaffe.blob import Blob
from minicaffe.device import Memory
from minicaffe.layers.shapes.split import Split
from minicaffe.net.node import Node


def guard_overwritten_values(nodes: Sequence[Node]) -> None:
    _separate_branches(nodes)
    _save_for_backward(nodes)
    _block_gradients(nodes)


def _overwritten_by(node: Node) -> list[Blob]:
    return (
        [blob for blob in node.top if blob in node.bottom] if node.layer.traits.overwrites else []
    )


def _separate_branches(nodes: Sequence[Node]) -> None:
    """Make a Split copy, and not share, into a branch that goes on to overwrite its input."""
    overwritten: set[Blob] = set()
    separated = False
    for node in reversed(nodes):
        overwritten.update(_overwritten_by(node))
        for index, top in enumerate(node.top):
            if top not in overwritten:
                continue
            if isinstance(node.layer, Split):
                node.layer.separate(index, top)
                separated = True
            else:  # a Reshape or the like passes the overwrite down to its bottom
                overwritten.update(b for b in node.bottom if b.values.memory is top.values.memory)
    if separated:
        for node in nodes:
            node.reshape()


def _save_for_backward(nodes: Sequence[Node]) -> None:
    """Give a layer copies of the values that its backward pass reads after they are gone."""
    writes_left = Counter(blob.values.memory for node in nodes for blob in _overwritten_by(node))
    copies: dict[tuple[Memory, int], Blob] = {}  # layers that need the same values share a copy

    def saved(blob: Blob) -> Blob:
        memory = blob.values.memory
        if not writes_left[memory]:
            return blob
        copy = Blob(blob.shape)
        copy.share_data(copies.setdefault((memory, writes_left[memory]), copy))
        copy.share_diff(blob)
        return copy

    for node in nodes:
        reads = node.layer.traits.backward_reads if node.runs_backward else ()
        if "bottom" in reads:
            node.backward_bottom = [saved(blob) for blob in node.forward_bottom]
        writes_left.subtract(blob.values.memory for blob in _overwritten_by(node))
        if "top" in reads:
            node.backward_top = [saved(blob) for blob in node.top]


def _block_gradients(nodes: Sequence[Node]) -> None:
    """Find the in-place layers that give no gradient to a blob whose writer will look for one."""
    writers: dict[Blob, Node] = {}
    for node in nodes:
        for blob, wanted in zip(node.bottom, node.propagate_down):
            writer = writers[blob]
            is_read = writer.runs_backward and (writer.bottom or writer.layer.blobs)
            if blob in node.top and not wanted and is_read:
                node.blocked.append(blob)
        writers.update(dict.fromkeys(node.top, node))
