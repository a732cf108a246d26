"""Layers that only route blobs: Split and Silence."""

from minicaffe.blob import Blob
from minicaffe.layers.base import BaseLayer, Blobs, Flags
from minicaffe.layers.registry import register
from minicaffe.ops.map import add, assign
from minicaffe.plan.traits import Role, Traits


@register("Split")
class Split(BaseLayer):
    """Offers one blob to several layers, and adds up their gradients."""

    tops = (1, None)
    traits = Traits(Role.PICKS, backward_reads=())

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        self.copied: set[int] = set()

    def separate(self, index: int, top: Blob) -> None:
        """Give a top values of its own, which a later layer is free to overwrite."""
        self.copied.add(index)
        top.share_data(Blob())

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        for index, blob in enumerate(top):
            blob.reshape(bottom[0].shape)
            if index not in self.copied:
                blob.share_data(bottom[0])

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        for index in self.copied:
            assign(top[index].values, bottom[0].values)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if not propagate_down[0]:
            return
        if len(top) == 1:
            assign(bottom[0].grads, top[0].grads)
        total = top[0].grads
        for blob in top[1:]:
            add(bottom[0].grads, total, blob.grads)
            total = bottom[0].grads

    def flops(self, bottom: Blobs, top: Blobs) -> int:
        return 0


@register("Silence")
class Silence(BaseLayer):
    """Swallows blobs, so that they are not outputs of the net."""

    bottoms, tops = (1, None), (0, 0)
    traits = Traits(reads=0, backward_reads=())

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        pass

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        pass

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        for blob, wanted in zip(bottom, propagate_down):
            if wanted:
                assign(blob.grads, 0)
