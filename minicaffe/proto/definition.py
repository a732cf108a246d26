"""A net's messages together with the places in the file that they came from."""

from dataclasses import dataclass, field

from google.protobuf.message import Message

from minicaffe.errors import printable
from minicaffe.proto.caffe_pb2 import LayerParameter, NetParameter


@dataclass
class LayerDefinition:
    param: LayerParameter
    place: str = ""  # "net.prototxt:12"
    # `*_param` blocks that other packages declare, by field name.
    blocks: dict[str, Message] = field(default_factory=dict)

    def describe(self) -> str:
        """Return how a message about this layer begins."""
        prefix = f"{self.place}: " if self.place else ""
        return prefix + printable(f'layer "{self.param.name}" ({self.param.type})')


@dataclass
class NetDefinition:
    param: NetParameter  # the net's own fields; `layers` below stands for its list of layers
    layers: list[LayerDefinition]
    path: str = ""
