"""`Net` and its readers, with OpenCV's names."""

from __future__ import annotations

import operator
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from minicaffe.device import public_call
from minicaffe.dnn import custom, opencv, reading
from minicaffe.dnn.opencv import raises_cv2_errors
from minicaffe.dnn.runner import Runner
from minicaffe.dnn.table import Row, Table
from minicaffe.errors import ShapeError, UsageError, did_you_mean, shape_text
from minicaffe.formats.blobs import StoredBlob
from minicaffe.layers.data.input import stated_shapes
from minicaffe.proto.caffe_pb2 import LayerParameter
from minicaffe.proto.definition import LayerDefinition

_INPUT = "_input"  # the name of the layer with the id 0


@raises_cv2_errors
def readNetFromCaffe(
    prototxt: Any = None,
    caffeModel: Any = None,
    *,
    bufferProto: Any = None,
    bufferModel: Any = None,
) -> Net:
    """Read a prototxt and its weights, from paths or from buffers."""
    given = (prototxt, caffeModel) if bufferProto is None else (bufferProto, bufferModel)
    return Net(*reading.read(*given))


def readNet(*arguments: Any, **keywords: Any) -> Any:
    """Read Caffe's files, in either order. OpenCV reads any others."""
    if found := reading.caffe_files(*arguments, **keywords):
        return readNetFromCaffe(*found)
    return opencv.load("Reading a net that is not Caffe's").dnn.readNet(*arguments, **keywords)


class Net:
    """It is wired at the first `forward`, when the inputs' shapes and the weights are known."""

    def __init__(self, table: Table | None = None, source: str = "") -> None:
        self._table = table or Table([], [])
        self._source = source  # of the weights
        self._inputs: dict[str, np.ndarray] = {}  # until there is a runner to hold them
        self._shapes: dict[str, tuple[int, ...]] = {}
        self._runner: Runner | None = None
        self._classes: dict[str, type] | None = None
        self._nanoseconds = 0

    def empty(self) -> bool:
        return not self._table.rows

    @raises_cv2_errors
    def setInput(
        self, blob: Any, name: str = "", scalefactor: float = 1.0, mean: ArrayLike = 0
    ) -> None:
        """Give an input `(blob - mean) * scalefactor`. A single `mean` is the first channel's."""
        names = self._table.input_names
        name = name or next(iter(names), "")
        if name not in names:
            raise UsageError(f'the net has no input "{name}". Its inputs are {names}.')
        array = np.asarray(blob.get() if type(blob).__name__ == "UMat" else blob)
        if array.dtype.kind not in "biuf" or not array.size:
            raise UsageError(f"setInput needs an array of numbers, but got {blob!r:.40}")
        if scalefactor != 1 or np.any(mean):
            array = (array - _by_channel(mean, array)) * np.float32(scalefactor)
        with public_call():
            self._shapes[name] = array.shape
            if self._runner:
                self._runner.set_input(name, array)
            else:
                self._inputs[name] = array.astype(np.float32)

    @raises_cv2_errors
    def forward(
        self,
        outputName: str | Sequence[str] | None = "",
        *,
        outBlobNames: Sequence[str] | None = None,
    ) -> Any:
        """Return a layer's first top, or a tuple of them for a list of layers."""
        asked = outputName if outBlobNames is None else outBlobNames
        if asked is None or isinstance(asked, str):
            return self.forwardAndRetrieve([asked or ""])[0][0]
        return tuple(tops[0] for tops in self.forwardAndRetrieve(asked))

    @raises_cv2_errors
    def forwardAndRetrieve(self, outBlobNames: Sequence[str]) -> tuple[tuple[np.ndarray, ...], ...]:
        """Return all the tops of each of these layers."""
        if self.empty():
            raise UsageError("the net has no layers")
        if np.ndim(outBlobNames) != 1:
            raise UsageError(f"expected the names of layers, but got {outBlobNames!r:.40}")
        names = list(outBlobNames) or [""]
        rows = [self._row(name) if name else self._table.rows[-1] for name in names]
        start = time.perf_counter_ns()
        try:
            with public_call():
                results = self._wired().run(rows)
        except ShapeError as error:
            error.args = (f"{error}{self._note_on_shapes()}",)
            raise
        self._nanoseconds = time.perf_counter_ns() - start
        return tuple(map(tuple, results))

    def getLayerNames(self) -> tuple[str, ...]:
        return tuple(row.name for row in self._table.rows)

    def getLayerTypes(self) -> tuple[str, ...]:
        return tuple(sorted({row.definition.param.type for row in self._table.rows}))

    def getLayersCount(self, layerType: str) -> int:
        return sum(row.definition.param.type == layerType for row in self._table.rows)

    def getLayerId(self, layer: str) -> int:
        return self._table.ids.get(layer, 0 if layer == _INPUT else -1)

    @raises_cv2_errors
    def getLayer(self, layerId: int | str | None = None, *, layerName: str = "") -> Layer:
        key = layerName if layerId is None else layerId
        if key in (0, _INPUT):
            inputs = LayerDefinition(LayerParameter(top=self._table.input_names))
            return Layer(Row(_INPUT, inputs), self._unwire)
        return Layer(self._row(key), self._unwire)

    def getUnconnectedOutLayers(self) -> np.ndarray:
        return np.array(self._table.unconnected(), np.int32)

    def getUnconnectedOutLayersNames(self) -> tuple[str, ...]:
        return tuple(self._row(id).name for id in self._table.unconnected())

    @raises_cv2_errors
    def getParam(self, layer: int | str = "", numParam: int = 0, *, layerName: str = "") -> Any:
        return self._weights(layerName or layer, numParam)[numParam]

    @raises_cv2_errors
    def setParam(
        self, layer: int | str = "", numParam: int = 0, blob: Any = None, *, layerName: str = ""
    ) -> None:
        layer = layerName or layer
        arrays: list[Any] = self._weights(layer, numParam)
        arrays[numParam] = blob
        self.getLayer(layer).blobs = arrays

    def getPerfProfile(self) -> tuple[int, np.ndarray]:
        """Return the last pass's ticks. Layers run fused and unawaited, so each one's are 0."""
        per_second = opencv.load("getPerfProfile").getTickFrequency()
        return round(self._nanoseconds * per_second / 1e9), np.zeros(len(self._table.rows))

    def setPreferableBackend(self, *preference: Any, **keyword: Any) -> None:
        """Do nothing: minicaffe chooses its device and its kernels."""

    setPreferableTarget = enableFusion = enableWinograd = setPreferableBackend

    def declared_shapes(self) -> dict[str, tuple[int, ...]]:
        """Return the inputs' shapes as the file gives them, which binds nothing."""
        shapes = [shape for layer in self._table.inputs for shape in stated_shapes(layer.param)]
        return dict(zip(self._table.input_names, shapes))

    def _row(self, key: int | str) -> Row:
        ids, rows = self._table.ids, self._table.rows
        id = ids.get(key, 0) if isinstance(key, str) else operator.index(key)
        if not 0 < id <= len(rows):
            raise UsageError(f'the net has no layer "{key}".{did_you_mean(str(key), ids)}')
        return rows[id - 1]

    def _weights(self, layer: int | str, index: int) -> list[np.ndarray]:
        arrays = self._row(layer).arrays()
        if not 0 <= index < len(arrays):
            raise UsageError(f'layer "{layer}" has {len(arrays)} blob(s), so none numbered {index}')
        return arrays

    def _wired(self) -> Runner:
        if not self._runner:
            if unset := [name for name in self._table.input_names if name not in self._inputs]:
                raise UsageError(f'the input "{unset[0]}" has no values yet; call setInput')
            types = self.getLayerTypes()
            classes = custom.registered(types) if self._classes is None else self._classes
            self._runner = Runner(self._table, self._inputs, classes, self._source)
            self._inputs, self._classes = {}, classes
        return self._runner

    def _unwire(self) -> None:
        with public_call():
            if self._runner:
                self._inputs, self._runner = self._runner.inputs(), None

    def _note_on_shapes(self) -> str:
        return "".join(
            f'\nThe input "{name}" is {shape_text(given)}; the file says {shape_text(declared)}.'
            for name, declared in self.declared_shapes().items()
            if declared and (given := self._shapes[name])[1:] != declared[1:]
        )


class Layer:
    """What `getLayer` returns."""

    def __init__(self, row: Row, on_change: Callable[[], None]) -> None:
        self._row, self._on_change = row, on_change
        self.name, self.type = row.name, row.definition.param.type

    def outputNameToIndex(self, outputName: str) -> int:
        """Scripts ask layer 0 whether the net has an input. Any other answers 0, as in OpenCV."""
        names = list(self._row.results) if self.name == _INPUT else [outputName]
        return names.index(outputName) if outputName in names else -1

    @property
    def blobs(self) -> Sequence[np.ndarray]:
        """Copies of the weights. Assign a list to set them."""
        return tuple(self._row.arrays())

    @blobs.setter
    def blobs(self, arrays: Sequence[ArrayLike]) -> None:
        self._row.weights = [StoredBlob(np.array(array, np.float32, order="C")) for array in arrays]
        self._on_change()


def _by_channel(mean: ArrayLike, array: np.ndarray) -> np.ndarray:
    means = np.zeros(array.shape[1:2] or 1, np.float32)
    given = np.ravel(mean)[: len(means)]
    means[: len(given)] = given
    return means.reshape(-1, *[1] * (array.ndim - 2))
