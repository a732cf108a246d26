"""Takes a net's layers through their converters, in order."""

from minicaffe.blob import Blob
from minicaffe.convert.onnx.graph import CONVERTERS, Graph, Site, Tensor
from minicaffe.convert.refusal import refusal
from minicaffe.errors import MinicaffeError, UsageError
from minicaffe.net.node import Node
from minicaffe.net.wiring import Wiring

_NO_OPERATORS = ("Input", "Silence")


def build_graph(wiring: Wiring, dynamic_batch: bool) -> Graph:
    _require_converters(wiring)
    if not wiring.outputs or "" in (*wiring.inputs, *wiring.outputs):
        raise UsageError("ONNX needs an output, and a name for every input and output")
    graph, problems = Graph(), []
    graph.names.update(wiring.inputs)
    # An output that overwrites an input cannot have its name too.
    out_names = {name: graph.new_name(name) for name in wiring.outputs}
    tensors: dict[Blob, Tensor] = {}
    for node, shapes in zip(wiring.nodes, _other_shapes(wiring, dynamic_batch)):
        tops = [_tensor(blob.shape, other) for blob, other in zip(node.top, shapes)]
        site = Site(graph, node.layer, [tensors[blob] for blob in node.bottom], tops)
        try:
            names = _convert(site, wiring.names_of(node.top))
        except MinicaffeError as error:
            problems.append(str(node.layer.locate(error)))
            names = wiring.names_of(node.top)
        for blob, top, name in zip(node.top, tops, names):
            tensors[blob] = Tensor(name, top.shape, top.varying)
        if node.layer.type == "Input":
            graph.inputs += [tensors[blob] for blob in node.top]
    if problems:
        raise refusal(problems)
    for name, out_name in out_names.items():
        graph.add_output(tensors[wiring.by_name[name]], out_name)
    graph.prune()
    return graph


def _require_converters(wiring: Wiring) -> None:
    """This comes first, so that no data layer or script of the user's is set up a second time."""
    known = {*CONVERTERS, *_NO_OPERATORS}
    if missing := [node.layer for node in wiring.nodes if node.layer.type not in known]:
        is_for_training = any(not one.param.bottom or one.param.loss_weight for one in missing)
        raise refusal(
            [f"{layer.definition.describe()} cannot be exported" for layer in missing],
            '"minicaffe deploy" takes the data and loss layers out of a net.' * is_for_training,
        )


def _convert(site: Site, top_names: list[str]) -> list[str]:
    if site.layer.type in _NO_OPERATORS:
        return top_names
    return [site.name_of(value) for value in site.converter(CONVERTERS, "ONNX")(site)]


def _tensor(shape: tuple[int, ...], other: tuple[int, ...]) -> Tensor:
    return Tensor("", shape, frozenset(i for i, size in enumerate(shape) if size != other[i]))


def _other_shapes(wiring: Wiring, dynamic_batch: bool) -> list[list[tuple[int, ...]]]:
    """Wire the net again with each free size larger. The sizes that follow suit are not fixed."""
    batch = wiring.by_name[wiring.inputs[0]].shape[:1] if wiring.inputs else ()
    probe = Wiring()

    def free_axis(node: Node, blob: Blob) -> int | None:
        if node.layer.traits.varies:  # its rows lie along the first axis, or as SSD's do
            return 2 if node.layer.traits.detects else 0
        is_batch = node.layer.type == "Input" and batch and blob.shape[:1] == batch
        return 0 if dynamic_batch and is_batch else None

    for node in wiring.nodes:
        try:
            twin = probe.add(node.layer.definition)
        except MinicaffeError as error:
            raise UsageError(f"cannot export the net with sizes that vary: {error}") from error
        for blob, other in zip(node.top, twin.top):
            if (axis := free_axis(node, blob)) is not None:
                other.reshape([size + (i == axis) for i, size in enumerate(blob.shape)])
            elif node.layer.type == "Input":
                other.reshape(blob.shape)
    # Only now: a later layer may have shown which fork's sizes an earlier one has.
    return [[blob.shape for blob in twin.top] for twin in probe.nodes]
