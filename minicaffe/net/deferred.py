"""Lean passes for a net whose script may still look at any blob afterwards."""

from __future__ import annotations

import weakref

import numpy as np

from minicaffe.device import Memory
from minicaffe.net.engine import Engine


class Deferred:
    """Runs lean passes, and makes up for the last one when somebody can tell the difference.

    That is when a skipped blob is used, or before a parameter is. After that it runs whole passes.
    """

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._is_lean = not engine.runs_backward and all(
            node.layer.traits.repeats for node in engine.nodes
        )
        self._inputs = [engine.wiring.by_name[name] for name in engine.wiring.inputs]
        self._saved: list[np.ndarray] = []
        self._debtors: list[Memory] = []

    def forward(self) -> None:
        engine = self._engine
        self.cancel()
        if not self._is_lean or engine.has_hooks:
            engine.forward()
            return
        self._saved = [blob.values.read().copy() for blob in self._inputs]
        engine.forward(lean=True)
        blobs = [*engine.hidden_blobs(), *(param.blob for param in engine.wiring.params)]
        self._debtors = [blob.values.memory for blob in blobs]
        settle = weakref.WeakMethod(self.settle)  # a memory must not keep its net alive
        for memory in self._debtors:
            memory.owe(lambda _: (settle() or _nothing)())

    def cancel(self) -> None:
        """Forget the last pass, as a whole new one is about to replace its values."""
        for memory in self._debtors:
            memory.owe(None)
        self._debtors = []

    def settle(self) -> None:
        """Run the last pass again in full, and leave the inputs as the script has set them."""
        if not self._debtors:
            return
        self.cancel()
        self._is_lean = False
        latest = [blob.values.read().copy() for blob in self._inputs]
        self._feed(self._saved)
        self._engine.forward(hooks=False)
        self._feed(latest)

    def _feed(self, arrays: list[np.ndarray]) -> None:
        for blob, array in zip(self._inputs, arrays):
            blob.reshape(array.shape)
            blob.values.write(array)


def _nothing() -> None:
    pass
