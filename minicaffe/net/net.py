"""`Net`, with pycaffe's names."""

from __future__ import annotations

import os
from collections import OrderedDict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from minicaffe.blob import Blob, BlobVec
from minicaffe.device import public_call, user_code
from minicaffe.errors import ShapeError, UsageError, did_you_mean, shape_text
from minicaffe.formats.files import StrPath, as_text
from minicaffe.formats.prototxt import read_net
from minicaffe.glog import logger
from minicaffe.graph.rules import state_for
from minicaffe.layers import registry
from minicaffe.layers.data.feed import Feed
from minicaffe.layers.data.input import MemoryData
from minicaffe.net import batches
from minicaffe.net import weights as net_weights
from minicaffe.net.batches import Arrays
from minicaffe.net.debug import DebugLog
from minicaffe.net.engine import Engine, Hook
from minicaffe.net.fused import blamed
from minicaffe.net.node import Node, weighted_loss
from minicaffe.net.unfilled import Loader
from minicaffe.net.wiring import wire
from minicaffe.ops.map import assign
from minicaffe.proto.caffe_pb2 import TEST, TRAIN, NetState
from minicaffe.proto.definition import NetDefinition

T = TypeVar("T")


class Net:
    """A net from a prototxt: `Net(path, phase, weights=...)` or `Net(path, weights, phase)`.

    `path` may also be the name of a bundled model. With `keep`, a list of blob names, only those,
    the inputs and the outputs can be read; the rest share memory, and the net cannot run backward.
    """

    def __init__(
        self,
        network_file: StrPath | NetDefinition,
        phase: Any = TEST,
        level: int | None = None,
        stages: Sequence[str] | None = None,
        weights: StrPath | None = None,
        *,
        keep: Iterable[str] | None = None,
    ) -> None:
        if isinstance(phase, (str, bytes, os.PathLike)):
            if weights is not None:
                raise UsageError(f"weights are given twice: {phase!r} and {weights!r}")
            weights, phase, level = os.fsdecode(phase), TEST if level is None else level, None
        if phase not in (TRAIN, TEST):
            raise UsageError(f"the phase must be minicaffe.TRAIN or minicaffe.TEST, not {phase!r}")
        if not isinstance(network_file, NetDefinition):
            network_file = read_net(as_text(network_file), registry.declared_blocks())
        self.name: str = network_file.param.name
        stages = [stages] if isinstance(stages, str) else list(stages or ())
        given = NetState(phase=phase, level=level or 0, stage=stages)
        state = state_for(network_file, phase, given)
        wiring = wire(network_file, state, forward_only=keep is not None)
        self.engine = Engine(wiring, [keep] if isinstance(keep, str) else keep)
        if network_file.param.debug_info:
            DebugLog(wiring).attach(self.engine)

        for node in wiring.nodes:
            if isinstance(node.layer, Feed):
                blamed(node, node.layer.preload)

        self._layer_names = [node.layer.name for node in wiring.nodes]
        self._blob_names, self._blobs = wiring.blob_names, wiring.blobs
        self.layers = [node.layer.public for node in wiring.nodes]
        self.layer_dict = self._by_layer(lambda node: node.layer.public)
        self.bottom_names = self._by_layer(lambda node: wiring.names_of(node.bottom))
        self.top_names = self._by_layer(lambda node: wiring.names_of(node.top))
        self.blobs: OrderedDict[str, Blob] = OrderedDict(wiring.by_name)
        self.params: OrderedDict[str, BlobVec] = OrderedDict(
            (node.layer.name, node.layer.blobs) for node in wiring.nodes if node.layer.blobs
        )
        self.blob_loss_weights = OrderedDict.fromkeys(self.blobs, 0.0)
        for node in wiring.nodes:
            self.blob_loss_weights.update(zip(wiring.names_of(node.top), node.loss_weights))
        self._blob_loss_weights = list(self.blob_loss_weights.values())
        self.inputs, self.outputs = wiring.inputs, wiring.outputs
        self._inputs = [wiring.blob_ids[self.blobs[name]] for name in self.inputs]
        self._outputs = [wiring.blob_ids[self.blobs[name]] for name in self.outputs]

        self.loader = Loader(wiring, phase == TEST, None if weights is None else as_text(weights))

    def forward(
        self,
        blobs: Iterable[str] | None = None,
        start: str | None = None,
        end: str | None = None,
        **inputs: ArrayLike,
    ) -> Arrays:
        """Run the layers from `start` to `end`, and return live arrays of the outputs and `blobs`.

        Keywords give values for all of the inputs, or for none.
        """
        first, last = self._index(start, 0), self._index(end, len(self.layers) - 1)
        names = self._names(self.outputs if end is None else self.top_names[end], blobs)
        with public_call():
            self._feed(inputs, self.inputs, "input", lambda blob: blob.data)
            self._run_forward(first, last)
            return {name: self.blobs[name].data for name in names}

    def backward(
        self,
        diffs: Iterable[str] | None = None,
        start: str | None = None,
        end: str | None = None,
        **top_diffs: ArrayLike,
    ) -> Arrays:
        """Run back from layer `start` to `end`; return live gradients of the inputs and `diffs`.

        Keywords give gradients for all of the outputs, or for none.
        """
        first, last = self._index(start, len(self.layers) - 1), self._index(end, 0)
        names = self._names(self.inputs if end is None else self.bottom_names[end], diffs)
        with public_call():
            self._feed(top_diffs, self.outputs, "output", lambda blob: blob.diff)
            self._backward(first, last)
            return {name: self.blobs[name].diff for name in names}

    def forward_all(self, blobs: Iterable[str] | None = None, **inputs: ArrayLike) -> Arrays:
        """Run forward over any number of samples, a batch at a time, and return copies."""
        return batches.run_all(self.blobs, inputs, lambda batch: [self.forward(blobs, **batch)])[0]

    def forward_backward_all(
        self,
        blobs: Iterable[str] | None = None,
        diffs: Iterable[str] | None = None,
        **arrays: ArrayLike,
    ) -> tuple[Arrays, Arrays]:
        """Like `forward_all`, with a backward pass. Keywords for outputs give their gradients."""

        def run(batch: dict[str, Any]) -> list[Arrays]:
            top_diffs = {name: batch.pop(name) for name in self.outputs if name in batch}
            return [self.forward(blobs, **batch), self.backward(diffs, **top_diffs)]

        values, gradients = batches.run_all(self.blobs, arrays, run)
        return values, gradients

    def reshape(self) -> None:
        """Give every blob the shape that follows from the inputs'. `forward` does this too."""
        with public_call():
            self.engine.reshape()

    def clear_param_diffs(self) -> None:
        with public_call():
            for param in self.engine.wiring.params:
                assign(param.blob.grads, 0)

    def copy_from(self, path: StrPath) -> None:
        """Load the weights of layers with the same names. A file that misfits changes nothing."""
        with public_call():
            self.loader.load(as_text(path))

    load_hdf5 = copy_from

    def save(self, path: StrPath, write_diff: bool = False) -> None:
        """Write the weights as a .caffemodel, or as .npz or HDF5 if the name ends so."""
        self._save(path, write_diff, hdf5=os.fsdecode(path).lower().endswith(".h5"))

    def save_hdf5(self, path: StrPath, write_diff: bool = False) -> None:
        self._save(path, write_diff, hdf5=True)

    def share_with(self, other: Net) -> None:
        """Use the very parameter values of `other`'s layers with the same names."""
        with public_call():
            self.loader.share(other.loader)

    def set_input_arrays(self, data: np.ndarray, labels: np.ndarray) -> None:
        """Lend arrays to the net's first MemoryData layer."""
        for node in self.engine.nodes:
            if isinstance(node.layer, MemoryData):
                return node.layer.set_arrays(data, labels)
        raise UsageError("set_input_arrays needs a MemoryData layer, and this net has none")

    _set_input_arrays = set_input_arrays

    def before_forward(self, hook: Hook) -> None:
        """Call `hook(layer_index)` before each layer's forward pass."""
        self.engine.before_forward.append(_as_user_code(hook))

    def after_forward(self, hook: Hook) -> None:
        self.engine.after_forward.append(_as_user_code(hook))

    def before_backward(self, hook: Hook) -> None:
        self.engine.before_backward.append(_as_user_code(hook))

    def after_backward(self, hook: Hook) -> None:
        self.engine.after_backward.append(_as_user_code(hook))

    # Scripts use the next four in spite of the underscore.

    def _forward(self, start: int, end: int) -> float:
        """Run layers by number, and return the weighted sum of their losses."""
        with public_call():
            self._run_forward(start, end)
            return weighted_loss(self.engine.nodes[start : end + 1])

    def _backward(self, start: int, end: int) -> None:
        if self.engine.drops_blobs:
            raise UsageError("a net made with keep=[...] drops the values that backward needs")
        if not self.engine.runs_backward:
            logger.warning(
                "backward has nothing to do: no loss depends on a parameter that learns. "
                'For gradients all the same, add "force_backward: true" to the net.'
            )
        with public_call():
            self.engine.backward(start, end)

    def _bottom_ids(self, index: int) -> list[int]:
        return [self.engine.wiring.blob_ids[blob] for blob in self.engine.nodes[index].bottom]

    def _top_ids(self, index: int) -> list[int]:
        return [self.engine.wiring.blob_ids[blob] for blob in self.engine.nodes[index].top]

    def _run_forward(self, start: int, end: int) -> None:
        if self.engine.drops_blobs and start > 0:
            raise UsageError("a net made with keep=[...] must run from its first layer")
        self.loader.before_forward(start, end)
        self.engine.forward(start, end)

    def _by_layer(self, value: Callable[[Node], T]) -> OrderedDict[str, T]:
        return OrderedDict((node.layer.name, value(node)) for node in self.engine.nodes)

    def _index(self, layer: str | None, default: int) -> int:
        if layer is None:
            return default
        if layer not in self.layer_dict:
            hint = did_you_mean(str(layer), self.layer_dict)
            raise UsageError(f'the net has no layer "{layer}".{hint}')
        return self._layer_names.index(layer)

    def _names(self, usual: Sequence[str], extra: Iterable[str] | None) -> list[str]:
        names = [*usual, *([extra] if isinstance(extra, str) else extra or ())]
        for name in names:
            if name not in self.blobs:
                raise UsageError(f'the net has no blob "{name}".{did_you_mean(name, self.blobs)}')
        return names

    def _feed(
        self,
        arrays: Mapping[str, ArrayLike],
        expected: Sequence[str],
        kind: str,
        target_of: Callable[[Blob], np.ndarray],
    ) -> None:
        if arrays and set(arrays) != set(expected):
            raise UsageError(f"got arrays for {sorted(arrays)}, but the {kind}s are {expected}")
        for name, array in arrays.items():
            target, values = target_of(self.blobs[name]), np.asarray(array)
            try:
                if target.ndim and values.shape[:1] != target.shape[:1]:
                    raise ValueError("the batch sizes differ")
                target[...] = values
            except (TypeError, ValueError) as error:
                raise ShapeError(
                    f'the {kind} "{name}" is {shape_text(target.shape)}, but the array given for '
                    f"it is {shape_text(values.shape)} of {values.dtype}. To change the size, "
                    f'call net.blobs["{name}"].reshape(...) first.'
                ) from error

    def _save(self, path: StrPath, diffs: bool, hdf5: bool) -> None:
        with public_call():
            net_weights.save(
                self.engine.wiring, os.fsdecode(path), self.name, diffs=diffs, hdf5=hdf5
            )


def _as_user_code(hook: Hook) -> Hook:
    def call(index: int) -> None:
        with user_code():
            hook(index)

    return call
