"""The base of layers that are a NumPy function."""

from collections.abc import Sequence

import numpy as np

from minicaffe.errors import UsageError
from minicaffe.layers.base import BaseLayer, Blobs, Flags
from minicaffe.plan.traits import Traits

Arrays = Sequence[np.ndarray]
NO_BACKWARD = (
    "has no backward pass. To train only the layers after it, give it and those before it an "
    "lr_mult of 0, and leave force_backward out."
)


class HostLayer(BaseLayer):
    """Arrays in, arrays out: for what is branchy or rare. Its traits must say `on_host`.

    `reshape` sets the tops' shapes as usual. If the traits say `varies`, those stand only until
    `compute` returns arrays, whose shapes the tops then take.
    """

    traits = Traits(on_host=True)
    is_discrete = False  # it picks, counts or decodes, so gradients rightly stop here

    def compute(self, *bottoms: np.ndarray) -> Arrays:
        """Return each top's values, from the bottoms that it `reads`. Extra ones are dropped."""
        raise NotImplementedError

    def gradients(self, top_grads: Arrays, *bottoms: np.ndarray) -> Sequence[np.ndarray | None]:
        """Return each bottom's gradient, or None, and then each parameter's."""
        raise UsageError(NO_BACKWARD)

    def has_gradient(self, bottom_index: int) -> bool:
        return not self.is_discrete

    @property
    def refuses_backward(self) -> bool:
        return not self.is_discrete and type(self).gradients is HostLayer.gradients

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        with np.errstate(all="ignore"):  # an untrained net's values may overflow, as on a device
            results = self.compute(*self._read(bottom))
        for blob, array in zip(top, results):
            if self.traits.varies:
                blob.reshape(np.shape(array))
            blob.values.write(np.reshape(array, blob.shape))

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if not any(propagate_down) and len(self.frozen) == len(self.blobs):
            return
        with np.errstate(all="ignore"):
            found = self.gradients([blob.grads.read() for blob in top], *self._read(bottom))
        for blob, wanted, array in zip(bottom, propagate_down, found):
            if wanted:
                blob.grads.write(0 if array is None else np.reshape(array, blob.shape))
        for index, array in enumerate(found[len(bottom) :]):
            if array is not None and (grads := self.param_grads(index)):
                grads.write(grads.read() + np.reshape(array, grads.shape))

    def _read(self, bottom: Blobs) -> Arrays:
        return [blob.values.read() for blob in bottom[: self.traits.reads]]
