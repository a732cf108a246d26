"""Lean passes for a net whose script may still look at any blob afterwards."""

from __future__ import annotations

import functools
import weakref
from collections.abc import Iterable

import numpy as np

from minicaffe.blob import Blob
from minicaffe.device import Memory, current, shortage
from minicaffe.net.engine import Engine

Copies = list[tuple[Blob, np.ndarray]]


class Deferred:
    """Runs lean passes, and makes up for the last one when somebody can tell the difference.

    That is when a skipped blob is used, or before a parameter is. After that it runs whole passes.
    """

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._is_lean = not engine.runs_backward and all(
            node.layer.traits.repeats and not node.layer.traits.remembers for node in engine.nodes
        )
        self._inputs = [engine.wiring.by_name[name] for name in engine.wiring.inputs]
        self._saved: Copies = []
        self._debtors: list[Memory] = []

    def forward(self) -> None:
        engine = self._engine
        self._cancel()
        if not self._is_lean or engine.has_hooks:
            engine.forward()
            return
        self._saved = _copies(self._inputs)
        engine.forward(lean=True)
        self._owe()

    def settle(self) -> None:
        """Run the last pass again in full, and leave what it kept as the script has it now."""
        if not self._debtors:
            return
        self._cancel()
        self._is_lean = False
        latest = _copies(dict.fromkeys(self._engine.wanted))
        try:
            _restore(self._saved)
            self._repeat_unseen()
        except BaseException:
            self._owe()  # or the next look would find a pass that is half done
            raise
        finally:
            _restore(latest)

    def _repeat_unseen(self) -> None:
        """It is awaited, so that its caller learns of a shortage, and no later one undoes it."""
        outer = shortage.suspect(None)
        self._engine.forward_planned(0, len(self._engine.nodes) - 1, lean=False)
        current().finish()
        shortage.suspect(outer)

    def _owe(self) -> None:
        engine = self._engine
        params = [blob for node in engine.nodes for blob in node.layer.blobs]
        # A skipped blob keeps the engine alive. Weights, which other nets share, need not.
        weakly = functools.partial(_settle_if_alive, weakref.ref(self))
        for blobs, pay in ((engine.hidden_blobs(), lambda _: self.settle()), (params, weakly)):
            for blob in blobs:
                blob.values.memory.owe(pay)
                self._debtors.append(blob.values.memory)

    def _cancel(self) -> None:
        for memory in self._debtors:
            memory.owe(None)
        self._debtors = []


def _settle_if_alive(owner: weakref.ref[Deferred], _: Memory) -> None:
    if deferred := owner():
        deferred.settle()


def _copies(blobs: Iterable[Blob]) -> Copies:
    return [(blob, blob.values.read().copy()) for blob in blobs]


def _restore(copies: Copies) -> None:
    for blob, array in copies:
        blob.reshape(array.shape)
        blob.values.write(array)
