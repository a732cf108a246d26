"""The attributes of an exported module, and how they share and freeze parameters."""

import numpy as np

from minicaffe.blob import Blob
from minicaffe.convert.torch.code import call, quoted
from minicaffe.convert.torch.site import Member
from minicaffe.device import Memory
from minicaffe.errors import UsageError
from minicaffe.layers.base import BaseLayer
from minicaffe.net.wiring import Wiring


class Members:
    def __init__(self, wiring: Wiring) -> None:
        self.lines: list[str] = []  # of `__init__`
        self.state: dict[str, np.ndarray] = {}  # as `state_dict` has it
        self.owned: dict[str, tuple[BaseLayer, int]] = {}  # each parameter once, by its first key
        self.learned: set[str] = set()
        self._learns = {one.blob.values.memory for one in wiring.params if one.spec.lr_mult}
        self._keys: dict[Memory, str] = {}
        self._made: dict[tuple[object, ...], Member] = {}

    def add(self, member: Member, layer: BaseLayer, code: str) -> str:
        """Declare a member. Return `code`, which uses it, with any parameters that it borrows."""
        own = f"self.{member.name}"
        likeness = (member.code, *(blob.values.memory for blob in member.params.values()))
        may_repeat = member.params and layer.state() is None  # a state cannot serve two layers
        first = self._made.setdefault(likeness, member) if may_repeat else member
        self.state |= {member.path(name): a.copy() for name, a in member.constants.items()}
        if first is not member:
            self.lines.append(f"{own} = self.{first.name}")
            for name in filter(lambda name: first.path(name) in self.state, member.params):
                self.state[member.path(name)] = self.state[first.path(name)]
        else:
            self.lines.append(f"{own} = {member.code}")
        borrowed = {}
        for index, (name, blob) in enumerate(member.params.items()):
            if member.path(name) in self.state:
                continue
            if blob.values.memory not in self._keys:
                self._own(member, name, layer, index)
            elif view := self._share(member, name, blob, index in layer.statistics):
                borrowed[name] = view
        return _lending(own, borrowed, code) if borrowed else code

    def _own(self, member: Member, name: str, layer: BaseLayer, index: int) -> None:
        key, values = member.path(name), layer.blobs[index].values
        self._keys[values.memory], self.owned[key] = key, (layer, index)
        self.state[key] = member.shaped(values.read().copy())
        if values.memory in self._learns:
            self.learned.add(key)
        elif index not in layer.statistics:
            self.lines.append(f"self.{key}.requires_grad = False")

    def _share(self, member: Member, name: str, blob: Blob, is_statistic: bool) -> str | None:
        """Tie a parameter to its owner, or else return the code for a view of that."""
        key, first = member.path(name), self._keys[blob.values.memory]
        shape = (blob.count,) if member.is_flat else blob.shape
        layer, index = self.owned[first]
        # Moving a module to another device would untie buffers.
        if shape == self.state[first].shape and not (is_statistic or index in layer.statistics):
            self.lines.append(f"self.{key} = self.{first}")
            self.state[key] = self.state[first]
            return None
        self.lines.append(f"self.{key} = None")
        return call(f"self.{first}.view", shape)


def _lending(module: str, views: dict[str, str], code: str) -> str:
    if f"{module}(" not in code:
        raise UsageError("cannot be exported while it shares a parameter of another shape")
    table = ", ".join(f"{quoted(name)}: {view}" for name, view in views.items())
    return code.replace(f"{module}(", f"borrowing({module}, {{{table}}})(")
