"""A net's messages together with the places in the file that they came from."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from google.protobuf.message import Message

from minicaffe.errors import printable
from minicaffe.proto.caffe_pb2 import LayerParameter, NetParameter


@dataclass
class LayerDefinition:
    param: LayerParameter
    place: str = ""  # "net.prototxt:12"
    # `*_param` blocks that other packages declare, by field name.
    blocks: dict[str, Message] = field(default_factory=dict)
    inherits_phase: bool = False  # the net gave it its phase; the file states none
    make: Callable[["LayerDefinition"], Any] | None = None  # in place of its type's class

    def describe(self) -> str:
        """Return how a message about this layer begins."""
        prefix = f"{self.place}: " if self.place else ""
        return prefix + printable(f'layer "{self.param.name}" ({self.param.type})')


@dataclass
class NetDefinition:
    param: NetParameter  # the net's own fields; `layers` below stands for its list of layers
    layers: list[LayerDefinition]
    path: str = ""
