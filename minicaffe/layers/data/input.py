"""Layers whose tops come from the script: Input and MemoryData."""

from typing import Any

import numpy as np

from minicaffe.errors import ShapeError, UsageError, shape_text
from minicaffe.formats.solver_state import stored_count
from minicaffe.layers.base import BaseLayer, Blobs
from minicaffe.layers.registry import register
from minicaffe.plan.traits import Layout, Traits
from minicaffe.proto.caffe_pb2 import LayerParameter


def shapeless_tops(param: LayerParameter) -> list[str]:
    """Return the inputs that a layer names without a shape, as files written for OpenCV do."""
    return list(param.top) if param.type == "Input" and not param.input_param.shape else []


def stated_shapes(param: LayerParameter) -> list[tuple[int, ...]]:
    """Return the shape that an Input layer gives each top, or () if it gives none."""
    shapes = [tuple(shape.dim) for shape in param.input_param.shape] or [()]
    return [shapes[index % len(shapes)] for index in range(len(param.top))]


@register("Input")
class Input(BaseLayer):
    """Blobs that the script fills. It takes one shape for all tops, or one for each."""

    bottoms, tops = (0, 0), (1, None)
    option_blocks = ("input_param",)
    traits = Traits(layout=Layout.OWN)

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        shapes = list(self.param.input_param.shape)
        self.require(
            len(shapes) in (0, 1, len(top)),
            f"has {len(shapes)} shapes, but needs one, or one for each of its {len(top)} tops",
        )
        for blob, shape in zip(top, stated_shapes(self.param)):
            blob.reshape(shape)

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        pass

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        pass

    def flops(self, bottom: Blobs, top: Blobs) -> int:
        return 0


@register("MemoryData")
class MemoryData(BaseLayer):
    """Batches, in turn and round again, of the arrays given to `net.set_input_arrays`."""

    bottoms, tops = (0, 0), (2, 2)
    option_blocks = ("memory_data_param",)
    # As in Caffe, the labels are N until a pass makes them N x 1 x 1 x 1.
    traits = Traits(on_host=True, varies=True)

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.memory_data_param
        self.shape = (options.batch_size, options.channels, options.height, options.width)
        self.require(all(self.shape), "needs a batch_size, channels, height and width above 0")
        self.arrays: tuple[np.ndarray, np.ndarray] | None = None
        self.position = 0
        top[1].reshape(self.shape[0])

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        top[0].reshape(self.shape)

    def set_arrays(self, data: np.ndarray, labels: np.ndarray) -> None:
        """Borrow the arrays: later changes to them show in later batches."""
        data, labels = np.asarray(data), np.asarray(labels)
        if data.shape[1:] != self.shape[1:] or not len(data) or len(data) % self.shape[0]:
            expected = f"whole batches of {shape_text(self.shape)}"
            raise self.locate(ShapeError(f"expected {expected}, found {shape_text(data.shape)}"))
        if labels.shape[:1] != (len(data),) or labels.size != len(data):
            problem = f"expected {len(data)} labels, found {shape_text(labels.shape)}"
            raise self.locate(ShapeError(problem))
        self.arrays, self.position = (data, labels), 0

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        if self.arrays is None:
            raise UsageError("has no data yet; call net.set_input_arrays(data, labels) first")
        start = self.position % len(self.arrays[0])
        start -= start % self.shape[0]  # a snapshot may come from another batch size
        self.position = start + self.shape[0]
        top[1].reshape(self.shape[0], 1, 1, 1)
        for blob, array in zip(top, self.arrays):
            blob.values.send(np.array(array[start : self.position], np.float32), ahead=True)

    def flops(self, bottom: Blobs, top: Blobs) -> int:
        return 0

    def state(self) -> Any:
        return self.position

    def restore(self, state: Any) -> None:
        self.position = stored_count(state)
