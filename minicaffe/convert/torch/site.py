"""The view of a layer that a converter gets, and the table of converters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from minicaffe.blob import Blob
from minicaffe.convert.site import LayerSite
from minicaffe.convert.table import Table
from minicaffe.net.node import Node

Arrays = dict[str, np.ndarray]


@dataclass
class Member:
    """A layer's attribute of the exported module."""

    name: str
    code: str  # what makes it
    params: dict[str, Blob]  # by their names within it
    constants: Arrays
    is_flat: bool  # its parameters have one axis, whatever the layer's have

    def path(self, name: str) -> str:
        return f"{self.name}.{name}"

    def shaped(self, values: np.ndarray) -> np.ndarray:
        return values.reshape(-1) if self.is_flat else values


@dataclass
class Site(LayerSite):
    """One layer's place in the program."""

    node: Node
    name: str  # of its attribute, if it gets one
    bottom: list[str]  # the code for each
    member: Member | None = None

    def __post_init__(self) -> None:
        self.layer = self.node.layer

    @property
    def x(self) -> str:
        return self.bottom[0]

    @property
    def shape(self) -> tuple[int, ...]:
        """The first bottom's. Only its rank, and sizes that parameters fix, hold for all inputs."""
        return self.node.bottom[0].shape

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def tops(self) -> int:
        return len(self.node.top)

    @property
    def mode(self) -> bool | None:
        """Whether the layer trains, if the file gives it a phase. Else the module's mode rules."""
        return None if self.layer.definition.inherits_phase else self.layer.training

    @property
    def training(self) -> str:
        """The code for whether the layer trains."""
        return "self.training" if self.mode is None else str(self.mode)

    def declare(
        self, code: str, *params: str, flat: bool = False, constants: Arrays | None = None
    ) -> str:
        """Give the layer an attribute, and return the code for that.

        `params` name the layer's parameters within it, in order. Those that it lacks come last.
        """
        blobs = dict(zip(params, self.layer.blobs))
        self.member = Member(self.name, code, blobs, constants or {}, flat)
        return f"self.{self.name}"

    def run(self, code: str, *params: str, flat: bool = False) -> str:
        """Declare a module, and return the code that calls it on the bottoms."""
        return f"{self.declare(code, *params, flat=flat)}({', '.join(self.bottom)})"

    def first(self, code: str, count: int = 2) -> str:
        """Of the `count` results of some code, keep as many as the layer has tops."""
        kept = "[0]" if self.tops == 1 else f"[:{self.tops}]"
        return code if self.tops == count else code + kept


def indexed(x: str, parts: Sequence[str]) -> str:
    return f"{x}[{', '.join(parts)}]" if parts else x


# A converter returns the code for a layer's top or, if it has several, for a tuple of them.
CONVERTERS: Table[Callable[[Site], str]] = Table()
converts = CONVERTERS.converts
