"""Takes a net's layers through their converters, in order."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from minicaffe.blob import Blob
from minicaffe.convert.refusal import refusal
from minicaffe.convert.torch import library
from minicaffe.convert.torch.code import Names
from minicaffe.convert.torch.members import Members
from minicaffe.convert.torch.options import unknown_options
from minicaffe.convert.torch.site import CONVERTERS, Site
from minicaffe.errors import MinicaffeError
from minicaffe.graph.rules import data_layers
from minicaffe.layers.base import BaseLayer
from minicaffe.layers.data.dummy import DummyData
from minicaffe.layers.data.feed import Feed
from minicaffe.net.node import Node
from minicaffe.net.wiring import AUTOMATIC_TOP, Wiring

_NO_LINE = ("Silence", "Split")


class Top(NamedTuple):
    """A blob as one layer leaves it."""

    node: Node
    blob: Blob


@dataclass
class Line:
    node: Node
    variables: list[str]
    code: str
    names_layer: bool  # by an attribute or a variable


@dataclass
class Output:
    top: Top
    code: str
    loss_weight: float


def is_blocked(node: Node, index: int) -> bool:
    """Say whether `propagate_down` keeps the gradient from a bottom."""
    requested = node.layer.param.propagate_down
    return bool(requested) and not requested[index] and not node.propagate_down[index]


class Program:
    """A net as the lines of a module. `reserved` are the attributes that any module has."""

    def __init__(self, wiring: Wiring, reserved: Iterable[str]) -> None:
        self.wiring = wiring
        self.members = Members(wiring)
        self.inputs: dict[str, Top] = {}  # by the name of the argument
        self.lines: list[Line] = []
        self.outputs: dict[str, Output] = {}  # by the name of the blob
        self._attributes = Names(reserved, (node.layer.name for node in wiring.nodes))
        self._variables = Names({"self", *library.global_names()}, wiring.blob_names)
        self._own: dict[Blob, str] = {}  # the variables that an in-place layer may set again
        self._values: dict[Blob, str] = {}
        self._results = _results(wiring)

        feeders = {id(one) for one in data_layers([node.layer.definition for node in wiring.nodes])}
        problems = []
        for node in wiring.nodes:
            try:
                self._add(node, id(node.layer.definition) in feeders)
            except MinicaffeError as error:
                problems.append(str(node.layer.locate(error)))
                self._name_tops(node)
        if problems:
            raise refusal(problems)

    def _add(self, node: Node, feeds: bool) -> None:
        layer = node.layer
        bottom = [
            self._values[blob] + ".detach()" * is_blocked(node, index)
            for index, blob in enumerate(node.bottom)
        ]
        site = Site(node, self._attributes.claim(layer.name), bottom)
        if _is_source(layer) and (feeds or not _is_constant(layer)):
            self.inputs |= zip(self._name_tops(node), (Top(node, blob) for blob in node.top))
        elif layer.type in _NO_LINE and not layer.is_foreign:
            self._values |= dict.fromkeys(node.top, bottom[0])
        else:
            self._convert(site)
        for blob in node.top:
            if result := self._results.get(Top(node, blob)):
                name, weight = result
                self.outputs[name] = Output(Top(node, blob), self._values[blob], weight)
                self._own.pop(blob, None)

    def _convert(self, site: Site) -> None:
        layer, converter = site.node.layer, site.converter(CONVERTERS, "PyTorch")
        unknown = unknown_options(layer)
        site.require(not unknown, f"with {', '.join(unknown)}")
        code = converter(site)
        placed = len(site.member.params) if site.member else 0
        site.require(placed == len(layer.blobs), f"with {len(layer.blobs)} parameter(s)")
        if site.member:
            code = self.members.add(site.member, layer, code)
        variables = self._name_tops(site.node)
        names_layer = (site.member and site.name == layer.name) or layer.name in variables
        self.lines.append(Line(site.node, variables, code, bool(names_layer)))

    def _name_tops(self, node: Node) -> list[str]:
        for blob, name in zip(node.top, _top_names(self.wiring, node)):
            if blob not in self._own:
                self._own[blob] = self._variables.claim(name)
            self._values[blob] = self._own[blob]
        return [self._own[blob] for blob in node.top]


def _is_source(layer: BaseLayer) -> bool:
    return isinstance(layer, Feed) or layer.type in ("DummyData", "Input", "MemoryData")


def _is_constant(layer: BaseLayer) -> bool:
    return isinstance(layer, DummyData) and layer.is_constant


def _top_names(wiring: Wiring, node: Node) -> list[str]:
    names = wiring.names_of(node.top)
    return [node.layer.name if name == AUTOMATIC_TOP else name for name in names]


def _results(wiring: Wiring) -> dict[Top, tuple[str, float]]:
    """Return the name and the loss weight of each top that no layer reads, or that has a weight."""
    weights: dict[Top, float] = {}
    unread: dict[Blob, Top] = {}
    for node in wiring.nodes:
        for blob, wanted in zip(node.bottom, node.propagate_down):
            # A gradient takes the place of the weight that a loss gave itself.
            if (top := unread.pop(blob, None)) and wanted and node.runs_backward:
                weights[top] = 0
        for blob, weight in zip(node.top, node.loss_weights):
            unread[blob] = Top(node, blob)
            weights[unread[blob]] = weight

    results = {}
    taken = set(wiring.outputs)
    for top, weight in weights.items():
        is_unread = unread.get(top.blob) == top
        if is_unread or weight:
            name = _top_names(wiring, top.node)[top.node.top.index(top.blob)]
            is_output = is_unread and wiring.by_name.get(name) is top.blob
            while not is_output and name in taken:
                name += "_"
            taken.add(name)
            results[top] = name, weight
    return results
