"""A layer in its place in a net: its blobs, and what must happen around its four methods."""

from __future__ import annotations

import math
import operator
from collections.abc import Container, Iterable

import numpy as np

from minicaffe.blob import Blob
from minicaffe.errors import ShapeError, UsageError, shape_text
from minicaffe.layers.base import BaseLayer
from minicaffe.ops.map import assign

_SHAPE_OF = operator.attrgetter("values.shape")


class Node:
    def __init__(self, layer: BaseLayer, bottom: list[Blob], top: list[Blob]) -> None:
        self.layer = layer
        self.bottom = bottom
        self.top = top
        self.loss_weights = [0.0] * len(top)
        self.propagate_down = [False] * len(bottom)
        # In place, a bottom that gets no gradient would pass the top's on as its own.
        self.blocked: list[Blob] = []
        # The blobs that the layer is given. They differ from the net's where those would be
        # overwritten: by the layer itself while it reads them, or by any layer before `backward`.
        self.forward_bottom = [
            Blob(blob.shape)
            if blob in top and not _may_overwrite(layer, top, blob, index)
            else blob
            for index, blob in enumerate(bottom)
        ]
        self.backward_bottom = list(self.forward_bottom)
        self.backward_top = list(top)
        self._weighted_shapes: dict[int, tuple[int, ...]] = {}
        self._shapes: list[tuple[int, ...]] = []

    @property
    def runs_backward(self) -> bool:
        return self.layer.runs_backward

    def attach(self) -> None:
        self.layer.attach(self.forward_bottom, self.top)
        self._param_shapes = [blob.shape for blob in (*self.layer.blobs, *self.layer.spare)]
        self._watched = [*self.bottom, *self.top, *self.layer.blobs, *self.layer.spare]
        self._check_in_place_shapes()
        weights = self.layer.param.loss_weight  # a loss gives itself one in `setup`
        self.layer.require(
            len(weights) in (0, len(self.top)),
            f"has {len(weights)} loss_weight(s), but needs none or one for each of its "
            f"{len(self.top)} top(s)",
        )
        self.loss_weights = list(weights) or self.loss_weights
        self._note_shapes()

    def restore_param_shapes(self) -> None:
        """Undo a script's reshape to the same count, which Caffe's layers never notice."""
        for blob, shape in zip(self.layer.blobs, self._param_shapes):
            if blob.count == math.prod(shape) and not self.layer.traits.varies:
                blob.reshape(shape)

    def reshape(self) -> None:
        if self.layer.blobs and not self.layer.traits.varies:
            self._check_param_shapes()
        has_copies = self.forward_bottom != self.bottom
        for given, blob in zip(self.forward_bottom, self.bottom) if has_copies else ():
            given.reshape(blob.shape)
        self.layer.reshape(self.forward_bottom, self.top)
        if has_copies:
            self._check_in_place_shapes()
        self._note_shapes()

    def _check_param_shapes(self) -> None:
        for index, (blob, shape) in enumerate(zip(self.layer.blobs, self._param_shapes)):
            if blob.values.shape != shape:
                self.restore_param_shapes()
            if blob.values.shape != shape:
                raise ShapeError(
                    f"parameter {index} was reshaped to {shape_text(blob.shape)}, but the "
                    f"definition makes it {shape_text(shape)}"
                )

    def follow_shapes(self) -> None:
        """Reshape if the layer's blobs are not as it left them."""
        if self.layer.traits.varies or self._current_shapes() != self._shapes:
            self.reshape()

    def forget_shapes(self) -> None:
        """Have the next forward pass reshape, and refuse a backward pass until then."""
        self._shapes = []

    def forward(self) -> None:
        self.follow_shapes()
        self.before_forward()
        self.layer.forward(self.forward_bottom, self.top)
        self.after_forward()

    def before_forward(self) -> None:
        if self.backward_bottom != self.bottom:
            for blob, given, saved in zip(self.bottom, self.forward_bottom, self.backward_bottom):
                _copy_values(given, blob)
                if saved is not given:
                    _copy_values(saved, blob)

    def after_forward(self) -> None:
        if self.layer.traits.varies:  # it may have found its real shape only now
            self._note_shapes()
        if self.backward_top != self.top:
            for blob, saved in zip(self.top, self.backward_top):
                _copy_values(saved, blob)
        for index in self._weighted_shapes:
            grads = self.top[index].grads
            if any(grads.memory is blob.grads.memory for blob in self.bottom):
                assign(grads, self.loss_weights[index])  # the last backward pass overwrote it

    def require_forward(self) -> None:
        if self._current_shapes() != self._shapes:
            raise UsageError(
                "the forward pass failed, or a blob was reshaped after it; run forward again first"
            )

    def backward(self) -> None:
        self.require_forward()
        self.layer.backward(self.backward_top, self.propagate_down, self.backward_bottom)
        if self.forward_bottom != self.bottom:
            for blob, given, wanted in zip(self.bottom, self.forward_bottom, self.propagate_down):
                if wanted and given is not blob:
                    assign(blob.grads, given.grads)
        for blob in self.blocked:
            assign(blob.grads, 0)

    def _current_shapes(self) -> list[tuple[int, ...]]:
        return list(map(_SHAPE_OF, self._watched))

    def _check_in_place_shapes(self) -> None:
        for given, blob in zip(self.forward_bottom, self.bottom):
            if given.shape != blob.shape:
                found = blob.shape
                blob.reshape(given.shape)
                raise ShapeError(
                    f"cannot run in place, because it turns {shape_text(given.shape)} into "
                    f"{shape_text(found)}. Give its top a name of its own."
                )

    def _note_shapes(self) -> None:
        """Note the shapes, and give the saved copies and the loss weights theirs."""
        self._shapes = self._current_shapes()
        if self.backward_bottom != self.bottom or self.backward_top != self.top:
            for saved, blob in zip(
                self.backward_bottom + self.backward_top, self.bottom + self.top
            ):
                saved.reshape(blob.shape)
        for index, (blob, weight) in enumerate(zip(self.top, self.loss_weights)):
            if weight and self._weighted_shapes.get(index) != blob.shape:
                blob.grads.write(weight)  # not on every pass: a script may write its own there
                self._weighted_shapes[index] = blob.shape


def reshape_from(switched: Container[BaseLayer], nodes: Iterable[Node]) -> None:
    """Reshape the layers whose settings were `switched`, and all that depends on them."""
    changed: set[Blob] = set()
    for node in nodes:
        if node.layer in switched or changed.intersection(node.bottom):
            node.reshape()
            changed.update(node.top)


def weighted_loss(nodes: Iterable[Node]) -> float:
    """Wait for a forward pass, and return the weighted sum of these layers' losses."""
    return sum(
        float(np.vdot(blob.values.read(), blob.grads.read()))
        for node in nodes
        for blob, weight in zip(node.top, node.loss_weights)
        if weight
    )


def _copy_values(target: Blob, source: Blob) -> None:
    if target is not source:
        assign(target.values, source.values)


def _may_overwrite(layer: BaseLayer, top: list[Blob], blob: Blob, index: int) -> bool:
    """Say whether the layer may write to `blob` while it reads it as bottom number `index`."""
    return layer.traits.in_place and top.index(blob) == index
