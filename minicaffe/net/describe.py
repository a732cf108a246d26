"""Describes a run of wired layers to the planner."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

from minicaffe.blob import Blob
from minicaffe.device import Memory
from minicaffe.net.node import Node
from minicaffe.plan.steps import Fate, Step, Use, Value
from minicaffe.plan.traits import Layout, Role

_STAGES = (Role.AFFINE, Role.SUM, Role.ACTIVATION)
_MOVERS = (Role.GATHERS, Role.PICKS)
_NEEDING_CPU = (Layout.PIXELS, Layout.INTO_PIXELS, Layout.EITHER)


class Fates(NamedTuple):
    """Who may look at the blobs after some layers have run."""

    wanted: Sequence[Blob]
    hides_others: bool


class Description(NamedTuple):
    layers: list[Step]
    values: list[Value]
    homes: list[Memory]


def describe(
    nodes: Sequence[Node], numbers: range, fates: Fates | None, channels_last: bool
) -> Description:
    """Without `fates`, all blobs are wanted."""
    layers: list[Step] = []
    values: list[Value] = []
    homes: dict[Memory, int] = {}
    latest: dict[Memory, int] = {}
    pinned: set[Memory] = set()  # those that are used as they are, whatever the plan

    def home_of(blob: Blob) -> int:
        return homes.setdefault(blob.values.memory, len(homes))

    def write(blob: Blob, saved: Blob) -> Use:
        latest[blob.values.memory] = len(values)
        values.append(
            Value(blob.shape, home_of(blob), saved=None if saved is blob else home_of(saved))
        )
        return Use(len(values) - 1, blob.shape)

    def read(blob: Blob, saved: Blob) -> Use:
        if blob.values.memory not in latest:
            write(blob, blob)
            pinned.add(blob.values.memory)
        number = latest[blob.values.memory]
        if saved is not blob:
            values[number] = values[number]._replace(saved=home_of(saved))
        return Use(number, blob.shape)

    for number in numbers:
        node = nodes[number]
        layer, traits = node.layer, node.layer.traits
        role, layout = _role_and_layout(node, channels_last)
        made = list(zip(node.top, node.backward_top))
        parts = layer.parts(node.bottom, node.top) if role in _MOVERS else []
        if role is Role.PICKS:  # a top that is the bottom's memory takes no work
            moves = [blob.values.memory is not node.bottom[0].values.memory for blob in node.top]
            made, parts = list(compress(made, moves)), list(compress(parts, moves))
            if not made:
                continue
        bottoms = [read(*pair) for pair in zip(node.bottom[: traits.reads], node.backward_bottom)]
        tops = tuple([write(*pair) for pair in made])
        if layout is Layout.OWN:
            pinned.update(blob.values.memory for blob in node.top)
        step = Step(
            (number,),
            role,
            layout,
            tuple(bottoms),
            tops,
            tuple(parts),
            is_prologue=traits.is_prologue or role in _STAGES,
            takes_prologue=traits.takes_prologue,
        )
        layers.append(step)

    wanted = {blob.values.memory for blob in fates.wanted} if fates else latest
    for memory, number in latest.items():
        if memory in wanted or not (fates and fates.hides_others):
            fate = Fate.WANTED if memory in wanted or memory in pinned else Fate.VISIBLE
            values[number] = values[number]._replace(fate=fate)
    return Description(layers, values, list(homes))


def _role_and_layout(node: Node, channels_last: bool) -> tuple[Role, Layout]:
    traits = node.layer.traits
    is_own = traits.on_host or traits.varies or any(node.loss_weights)
    if is_own or node.forward_bottom != node.bottom:
        return Role.PLAIN, Layout.OWN
    if traits.role in _MOVERS:
        return traits.role, Layout.ANY
    layout = Layout.EITHER if traits.role in _STAGES else node.layer.layout()
    return traits.role, Layout.DENSE if layout in _NEEDING_CPU and not channels_last else layout
