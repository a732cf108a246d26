"""Keeps a net from predicting with parameters that its weight files left unfilled."""

from __future__ import annotations

import difflib
import math
import os
import zlib
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from minicaffe.blob import Blob
from minicaffe.device import Memory
from minicaffe.errors import DefinitionError, FileError, printable
from minicaffe.formats.files import StrPath
from minicaffe.formats.weights import StoredLayers, read_weights
from minicaffe.graph.rules import is_fed_by_script
from minicaffe.layers.base import BaseLayer
from minicaffe.layers.normalisation.batch_norm import BatchNorm
from minicaffe.net import weights
from minicaffe.net.wiring import Wiring

_MOST_HINTS = 5
_WRITTEN = -1  # in place of a checksum; no values have it


class Loader:
    """Loads a net's weights, and knows which parameters still hold what nobody chose for them.

    Handing a script an array says nothing, as it may only read it. So a parameter counts as written
    once its bits differ from those noted here.
    """

    def __init__(self, wiring: Wiring, is_for_test: bool, path: StrPath | None) -> None:
        self._wiring = wiring
        predicts = is_for_test or not any(node.runs_backward for node in wiring.nodes)
        self.is_deploy = predicts and is_fed_by_script([n.layer.definition for n in wiring.nodes])
        self._files: list[str] = []
        self._unused: dict[str, list[int]] = {}  # the files' other layers, and their blobs' sizes
        self._matched: set[BaseLayer] = set()
        self._waiting: dict[int, BaseLayer] = {}  # by number: the layers yet to be found filled
        # Of each parameter that is not yet loaded: a checksum, or else the constant that it holds.
        self._checksums: dict[Memory, int] = {}
        self._constants: dict[Memory, float] = {}

        stored = [] if path is None else read_weights(path)
        matches = weights.match_stored(wiring, stored, os.fspath(path or ""))
        weights.fill(wiring, matches)
        if is_for_test or self.is_deploy:
            self._note_fillers(weights.memories(matches))
        if path is not None:
            self._load(os.fspath(path), stored, matches)

    def load(self, path: StrPath) -> None:
        stored, name = read_weights(path), os.fspath(path)
        self._load(name, stored, weights.match_stored(self._wiring, stored, name))

    def take(self, matches: list[weights.Match[Any]]) -> None:
        weights.load(matches)
        self._forget(weights.memories(matches))

    def share(self, other: Loader) -> None:
        """Use another net's parameters. What its files left unfilled is then unfilled here too."""
        self._note_matches(weights.share(self._wiring, other._wiring), "the other net")
        in_use = {param.blob.values.memory for param in self._wiring.params}
        self._forget({*self._checksums, *self._constants} - in_use)
        if other.is_deploy and other._files:
            self._checksums |= other._checksums
            self._unused |= other._unused
            self._start_waiting(other._files)

    def before_forward(self, start: int = 0, end: float = math.inf) -> None:
        """Refuse to run unfilled layers of a deploy net. Any other net may be about to learn."""
        if self._waiting and self.is_deploy:
            self.require_filled(start, end)

    def require_filled(self, start: int = 0, end: float = math.inf) -> None:
        """Refuse unfilled layers in any TEST net that was given a file."""
        if unfilled := self._unfilled(start, end):
            raise FileError(self._explain(unfilled))

    def left_by(self, trained: Loader) -> list[BaseLayer]:
        """Return the unfilled layers of a solver's test net that the train net will not fill."""
        self._forget(weights.memories(weights.match_nets(self._wiring, trained._wiring)))
        self._start_waiting([])
        return self._unfilled()

    def require_filled_by(self, trained: Loader) -> None:
        if unfilled := self.left_by(trained):
            own = {node.layer.name for node in self._wiring.nodes}
            layers = [node.layer for node in trained._wiring.nodes]
            others = weights.listed(one for one in layers if one.blobs and one.name not in own)
            hint = f" Only the train net has {others}." if others else ""
            raise DefinitionError(
                f"{unfilled[0].definition.describe()}: the train net has no layer(s) "
                f"{weights.listed(unfilled)}, so this test net would score zeros or noise.{hint} "
                "Give each layer one name in both nets, or load weights into the test net."
            )

    def _unfilled(self, start: int = 0, end: float = math.inf) -> list[BaseLayer]:
        for index in [index for index in self._waiting if start <= index <= end]:
            if self._is_filled(self._waiting[index]):
                del self._waiting[index]
        return [layer for index, layer in self._waiting.items() if start <= index <= end]

    def _note_fillers(self, loaded: set[Memory]) -> None:
        for param in self._wiring.params:
            layer, memory = param.layer, param.blob.values.memory
            if memory in loaded or not param.blob.count or _is_chosen(layer, param.index):
                continue
            if (filler := layer.fillers[param.index]).type == "constant":
                self._constants[memory] = filler.value
            else:
                self._checksums[memory] = _checksum(memory)

    def _load(self, path: str, stored: StoredLayers, matches: list[weights.Match[Any]]) -> None:
        self.take(matches)
        used = {layer.name for layer, _ in matches}
        for name, blobs in stored:
            if blobs and name not in used:
                self._unused[name] = [blob.values.size for blob in blobs]
        self._note_matches(matches, path)
        self._start_waiting([path])

    def _note_matches(self, matches: Sequence[weights.Match[Any]], source: str) -> None:
        self._matched.update(layer for layer, _ in matches)
        weights.warn_of_unfilled(self._wiring, [(layer, ()) for layer in self._matched], source)

    def _forget(self, memories: Iterable[Memory]) -> None:
        for memory in memories:
            self._checksums.pop(memory, None)
            self._constants.pop(memory, None)

    def _start_waiting(self, files: Sequence[str]) -> None:
        self._files = list(dict.fromkeys([*self._files, *files]))
        for memory, value in self._constants.items():
            is_untouched = (memory.host(write=False) == value).all()
            if is_untouched:
                # A script may write this very value. The change of one bit makes that show.
                memory.host(write=True).view(np.uint32)[...] ^= np.uint32(1 if value else 2**31)
            self._checksums[memory] = _checksum(memory) if is_untouched else _WRITTEN
        self._constants.clear()
        self._waiting = {
            index: node.layer
            for index, node in enumerate(self._wiring.nodes)
            if any(blob.values.memory in self._checksums for blob in node.layer.blobs)
        }

    def _is_filled(self, layer: BaseLayer) -> bool:
        noted = {i for i, blob in enumerate(layer.blobs) if blob.values.memory in self._checksums}
        left = {index for index in noted if self._is_untouched(layer.blobs[index])}
        return not needs_values(layer, left, was_written=left != noted)

    def _is_untouched(self, blob: Blob) -> bool:
        memory = blob.values.memory
        return self._checksums[memory] == _checksum(memory)

    def _explain(self, unfilled: Sequence[BaseLayer]) -> str:
        hints = self._likely_matches(unfilled[:_MOST_HINTS])
        last = [node.layer for node in self._wiring.nodes if node.layer.blobs][-1]
        if not self._unused and last in self._waiting.values():
            hints.append("Was the download cut off, or is it for a shorter net?")
        problem = (
            f"{', '.join(self._files)}: no weights for the layer(s) {weights.listed(unfilled)}, "
            "so the net would predict from zeros or noise."
        )
        advice = (
            "Name the layers as the file does, load a second file, write their net.params before "
            'the pass, or state a "constant" filler.'
        )
        return " ".join([problem, *hints, advice])

    def _likely_matches(self, unfilled: Sequence[BaseLayer]) -> list[str]:
        """Take the unused layer of the same sizes whose name is closest, or else a close name."""
        hints, unused = [], dict(self._unused)
        for layer in unfilled:
            sizes = [blob.count for blob in layer.blobs]
            alike = [name for name, found in unused.items() if found == sizes]
            close = difflib.get_close_matches(layer.name, alike or unused, 1, 0 if alike else 0.6)
            for name in close:
                del unused[name]
                how = "of the same size" if alike else "of another size"
                hints.append(printable(f'Is "{layer.name}" the file\'s unused "{name}", {how}?'))
        if unused and not hints:
            names = ", ".join(f'"{name}"' for name in list(unused)[:_MOST_HINTS])
            hints.append(printable(f"The file's unused layers begin with {names}."))
        return hints


def needs_values(layer: BaseLayer, left: set[int], was_written: bool = False) -> bool:
    """Say whether a layer is unfit to predict while the parameters `left` are as its fillers gave.

    A default such as a bias of 0 may stay once the script or a filler has chosen the rest.
    """
    left = {index for index in left if not _is_chosen(layer, index)}
    if any(_is_weights_or_noise(layer, index) for index in left):
        return True
    has_chosen_weights = _is_chosen(layer, 0) and not layer.statistics
    return bool(left) and not (was_written or has_chosen_weights)


def _is_chosen(layer: BaseLayer, index: int) -> bool:
    """Say whether a parameter needs no file: its first values are meant, or are never read."""
    if index < len(layer.param.blobs) or index not in layer.fillers:  # a Python layer sets its own
        return True
    if isinstance(layer, BatchNorm) and index in layer.statistics and not layer.uses_stored:
        return True
    return weights.has_fixed_filler(layer, index)


def _is_weights_or_noise(layer: BaseLayer, index: int) -> bool:
    filler = layer.fillers[index]
    is_weights = index == 0 and index not in layer.statistics and not filler.value
    return is_weights or filler.type not in weights.FIXED_FILLERS


def _checksum(memory: Memory) -> int:
    return zlib.crc32(memory.host(write=False).data)
