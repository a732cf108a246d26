"""Turns a definition into layers and blobs with their shapes. It needs no device."""

from __future__ import annotations

from dataclasses import dataclass

from minicaffe.blob import Blob
from minicaffe.errors import DefinitionError, MinicaffeError, ShapeError, shape_text
from minicaffe.formats.forks import TUNING_BLOCKS, fork_note
from minicaffe.graph.backward import Flow, plan_backward
from minicaffe.graph.dialects import settle_dialects
from minicaffe.graph.rules import select_layers
from minicaffe.graph.splits import insert_splits
from minicaffe.layers import registry
from minicaffe.layers.base import BaseLayer
from minicaffe.layers.data.input import shapeless_tops
from minicaffe.net.dialects import attach_node
from minicaffe.net.node import Node
from minicaffe.net.overwrites import guard_overwritten_values
from minicaffe.proto.caffe_pb2 import NetState, ParamSpec, Phase
from minicaffe.proto.definition import LayerDefinition, NetDefinition

AUTOMATIC_TOP = "(automatic)"


@dataclass
class Param:
    """A parameter as a solver sees it. One that several layers share appears once."""

    blob: Blob
    layer: BaseLayer
    index: int
    spec: ParamSpec  # its name and its rate and decay multipliers


class Wiring:
    """The layers of a net, joined. `wire` makes one; `add` and `finish` are its steps."""

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.blobs: list[Blob] = []
        self.blob_names: list[str] = []
        self.blob_ids: dict[Blob, int] = {}
        self.params: list[Param] = []
        self.by_name: dict[str, Blob] = {}
        self.inputs: list[str] = []
        self._unread: set[str] = set()
        self._shared: dict[str, Param] = {}
        self._names_with_params: set[str] = set()

    @property
    def outputs(self) -> list[str]:
        return sorted(self._unread)

    def names_of(self, blobs: list[Blob]) -> list[str]:
        return [self.blob_names[self.blob_ids[blob]] for blob in blobs]

    def memory_needed(self) -> int:
        """Count the bytes of the blobs, parameters and gradients in use. Scratch comes on top."""
        views = []
        for node in self.nodes:
            blobs = [*node.top, *node.backward_bottom, *node.backward_top, *node.layer.blobs]
            views += [blob.values for blob in blobs]
            if node.runs_backward:
                views += [blob.grads for blob in (*node.top, *node.layer.blobs)]
        return 4 * sum({view.memory: view.count for view in views}.values())

    def add(self, definition: LayerDefinition) -> Node:
        """Make a layer, whose bottoms must exist, and set it up."""
        try:
            layer = registry.create(definition)
        except DefinitionError as error:
            note = fork_note(definition.param.type)
            raise DefinitionError(f"{definition.describe()}: {error}{note}") from None
        _warn_of_unread_options(layer)
        param = layer.param
        bottom = [self.by_name[name] for name in param.bottom]
        top = [self.by_name[name] if name in param.bottom else self.new(name) for name in param.top]
        while layer.traits.is_loss and len(top) < layer.tops[0]:
            top.append(self.new(AUTOMATIC_TOP))
        self._unread.difference_update(param.bottom)
        self._unread.update(param.top)
        if layer.type == "Input":
            self.inputs += param.top
        node = Node(layer, bottom, top)
        try:
            attach_node(node, self.nodes)
            _check_options(layer)
            self._add_params(layer)
        except MinicaffeError as error:
            if any(not blob.shape for blob in bottom):
                error.args = (f"{error}{self._shapeless_note()}",)
            layer.locate(error)
            raise
        self.nodes.append(node)
        return node

    def new(self, name: str) -> Blob:
        blob = self.by_name[name] = Blob()
        self.blob_ids[blob] = len(self.blobs)
        self.blobs.append(blob)
        self.blob_names.append(name)
        return blob

    def finish(self, force_backward: bool, forward_only: bool = False) -> None:
        """Decide what runs backward, and protect the values that it will read."""
        flows = [self._flow(node) for node in self.nodes]
        if not forward_only:
            plan_backward(flows, force_backward)
        for node, flow in zip(self.nodes, flows):
            node.layer.runs_backward = flow.runs
            node.propagate_down = flow.propagate_down or node.propagate_down
            if force_backward:
                node.layer.frozen = set(node.layer.statistics)
        _warn_of_lost_gradients(self.nodes, flows)
        guard_overwritten_values(self.nodes)

    def _shapeless_note(self) -> str:
        for name in (name for node in self.nodes for name in shapeless_tops(node.layer.param)):
            return (
                f'. The input "{name}" has no shape: give it one in the definition, with '
                "input_shape or input_param, or with a command's --shape."
            )
        return ""

    def _flow(self, node: Node) -> Flow:
        layer = node.layer
        return Flow(
            bottoms=[self.blob_ids[blob] for blob in node.bottom],
            tops=[self.blob_ids[blob] for blob in node.top],
            has_gradient=[layer.has_gradient(index) for index in range(len(node.bottom))],
            reads=layer.traits.reads,
            requested=layer.param.propagate_down,
            learns=len(layer.frozen) < len(layer.blobs),
            has_loss=any(node.loss_weights),
        )

    def _add_params(self, layer: BaseLayer) -> None:
        given = layer.param.param
        layer.require(
            len(given) <= len(layer.blobs),
            f"has {len(given)} param block(s), but only {len(layer.blobs)} parameter(s)",
        )
        if layer.blobs:
            if layer.name in self._names_with_params:
                layer.warn(
                    "has the name of an earlier layer with parameters. net.params shows only the "
                    "last of them, and weight files are matched to them in order."
                )
            self._names_with_params.add(layer.name)
        for index, blob in enumerate(layer.blobs):
            spec = ParamSpec()
            if index < len(given):
                spec.CopyFrom(given[index])
            if index in layer.statistics:
                spec.lr_mult = spec.decay_mult = 0
            param = Param(blob, layer, index, spec)
            owner = self._shared.setdefault(spec.name, param) if spec.name else param
            if owner is param:
                self.params.append(param)
            else:
                _share(param, owner)
            if spec.lr_mult == 0:
                layer.frozen.add(index)


def wire(net: NetDefinition, state: NetState, forward_only: bool = False) -> Wiring:
    """Wire the layers of `net` that belong in `state`."""
    selected = select_layers(net, state)
    if not selected:
        raise DefinitionError(f"{net.path}: no layer is in the {Phase.Name(state.phase)} phase")
    wiring = Wiring()
    for definition in insert_splits(settle_dialects(selected, net.layers), net.layers):
        wiring.add(definition)
    wiring.finish(net.param.force_backward, forward_only)
    return wiring


def _check_options(layer: BaseLayer) -> None:
    requested = layer.param.propagate_down
    layer.require(
        len(requested) in (0, len(layer.param.bottom)),
        f"has {len(requested)} propagate_down flag(s), but needs none or one for each of its "
        f"{len(layer.param.bottom)} bottom(s)",
    )
    for index, (name, wanted) in enumerate(zip(layer.param.bottom, requested)):
        layer.require(
            not wanted or layer.has_gradient(index),
            f'has no gradient for "{name}", but propagate_down asks for one',
        )


def _warn_of_lost_gradients(nodes: list[Node], flows: list[Flow]) -> None:
    """As in Caffe, a Crop asks for a gradient for its size's sake too. Only values can lose one."""
    learned: set[int] = set()  # the blobs whose values depend on a parameter that learns
    for node, flow in zip(nodes, flows):
        for index in flow.cut_off:
            if flow.bottoms[index] in learned:
                name = node.layer.param.bottom[index]
                node.layer.warn(
                    f'has no gradient for "{name}", so it trains none of the layers that make it'
                )
        if flow.learns or not learned.isdisjoint(flow.bottoms[: flow.reads]):
            learned.update(flow.tops[: node.layer.traits.smooth_tops])


def _warn_of_unread_options(layer: BaseLayer) -> None:
    blocks = {field.name: value for field, value in layer.param.ListFields()}
    for name, block in {**blocks, **layer.definition.blocks}.items():
        if name.endswith("_param") and name not in (*layer.option_blocks, *TUNING_BLOCKS):
            for field, _ in block.ListFields():
                layer.warn(f"{name}.{field.name} has no effect on this type of layer")


def _share(param: Param, owner: Param) -> None:
    where = f'parameter "{param.spec.name}" is shared with layer "{owner.layer.name}"'
    permissive = param.spec.share_mode == ParamSpec.PERMISSIVE
    blob, owned = param.blob, owner.blob
    if blob.count != owned.count if permissive else blob.shape != owned.shape:
        raise ShapeError(
            f"{where}, where it is {shape_text(owned.shape)}; here it is {shape_text(blob.shape)}"
        )
    for field in ("lr_mult", "decay_mult"):
        if param.spec.HasField(field):
            mine, theirs = getattr(param.spec, field), getattr(owner.spec, field)
            if owner.spec.HasField(field) and mine != theirs:
                raise DefinitionError(f"{where}, whose {field} is {theirs:g}; here it is {mine:g}")
            setattr(owner.spec, field, mine)
    blob.share_data(owned)
    blob.share_diff(owned)
