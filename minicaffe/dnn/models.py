"""OpenCV's Model classes: a net together with how an image becomes its input."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from minicaffe.dnn import opencv, reading
from minicaffe.dnn.net import Net, readNet
from minicaffe.dnn.opencv import raises_cv2_errors
from minicaffe.errors import UsageError

_IMAGE_INFO = "im_info"  # Faster R-CNN's second input
_INFO_SCALE = 1.6  # what OpenCV puts there


class Model:
    """Takes a `Net`, or what `readNet` takes. For other frameworks' it is OpenCV's own class."""

    original: ClassVar[Any] = None  # that class, once this one has taken its place in `cv2`

    def __new__(cls, model: Any = None, config: Any = "", *, network: Any = None) -> Any:
        given = network or model
        is_path = not hasattr(given, "setInput")
        if isinstance(given, Net) or (is_path and reading.caffe_files(given, config)):
            return super().__new__(cls)
        name = next(base.__name__ for base in cls.__mro__ if base.__module__ == __name__)
        theirs = getattr(opencv.load(name).dnn, name)
        return (cls.original or theirs)(*([given, config] if is_path else [given]))

    def __init__(self, model: Any = None, config: Any = "", *, network: Any = None) -> None:
        given = network or model
        self._net: Net = given if isinstance(given, Net) else readNet(given, config)
        self._outputs: Sequence[str] = self._net.getUnconnectedOutLayersNames()
        self._declared = self._net.declared_shapes()
        self.setInputParams()

    def setInputParams(
        self,
        scale: Any = 1.0,
        size: Sequence[int] = (0, 0),
        mean: Any = 0,
        swapRB: bool = False,
        crop: bool = False,
    ) -> None:
        self.setInputScale(scale).setInputSize(size).setInputMean(mean)
        self.setInputSwapRB(swapRB).setInputCrop(crop)

    def setInputSize(self, size: Any = None, height: int = 0, *, width: int = 0) -> Model:
        self._size = tuple(size) if np.ndim(size) else (size or width, height)
        return self

    def setInputScale(self, scale: Any) -> Model:
        factors = np.ravel(scale).astype(np.float32)
        self._scale = factors if factors[1:].any() else factors[:1]  # one number serves all
        return self

    def setInputMean(self, mean: Any) -> Model:
        self._mean = mean
        return self

    def setInputSwapRB(self, swapRB: bool) -> Model:
        self._swaps = swapRB
        return self

    def setInputCrop(self, crop: bool) -> Model:
        self._crops = crop
        return self

    def setOutputNames(self, outNames: Sequence[str]) -> Model:
        self._outputs = list(outNames)
        return self

    def setPreferableBackend(self, *preference: Any, **keyword: Any) -> Model:
        return self

    setPreferableTarget = enableWinograd = setPreferableBackend

    @raises_cv2_errors
    def predict(self, frame: np.ndarray) -> tuple[np.ndarray, ...]:
        """Return the net's outputs for one image."""
        size = self._input_size()
        make = opencv.load("A Model").dnn.blobFromImage
        blob = make(frame, 1.0, size, self._mean, self._swaps, self._crops)
        self._net.setInput(blob * self._scale[: blob.shape[1], None, None])
        if _IMAGE_INFO in self._declared:
            self._net.setInput([[size[1], size[0], _INFO_SCALE]], _IMAGE_INFO)
        return self._net.forward(list(self._outputs))

    def _input_size(self) -> tuple[int, ...]:
        declared = next(iter(self._declared.values()), ())
        if not all(self._size) and len(declared) != 4:
            raise UsageError("the file gives the input no size; call setInputSize")
        return self._size if all(self._size) else (declared[3], declared[2])


class ClassificationModel(Model):
    _takes_softmax = False

    def setEnableSoftmaxPostProcessing(self, enable: bool) -> Model:
        self._takes_softmax = enable
        return self

    def getEnableSoftmaxPostProcessing(self) -> bool:
        return self._takes_softmax

    def classify(self, frame: np.ndarray) -> tuple[int, float]:
        """Return the place of the highest output, and its value."""
        scores = self.predict(frame)[0].ravel()
        best = scores.max()
        return int(scores.argmax()), float(
            1 / np.exp(scores - best).sum() if self._takes_softmax else best
        )


class SegmentationModel(Model):
    def segment(self, frame: np.ndarray) -> np.ndarray:
        """Return each pixel's best class, at the size of the net's output."""
        return self.predict(frame)[0][0].argmax(axis=0).astype(np.uint8)


class KeypointsModel(Model):
    def estimate(self, frame: np.ndarray, thresh: float = 0.5) -> np.ndarray:
        """Return (x, y) of each heat map's peak, or -1s. The last map is the background's."""
        maps = self.predict(frame)[0][0]
        if maps.ndim != 3:  # the points themselves
            return maps[:, :2]
        scores = maps[:-1].reshape(-1, maps[0].size)
        peaks = np.column_stack(np.unravel_index(scores.argmax(axis=1), maps.shape[1:]))
        points = (peaks * np.divide(frame.shape[:2], maps.shape[1:]))[:, ::-1]
        return np.where(scores.max(axis=1, keepdims=True) > thresh, points, -1).astype(np.float32)


class DetectionModel(Model):
    """For nets that end in a DetectionOutput, which has suppressed overlaps already."""

    _across_classes = False

    def setNmsAcrossClasses(self, value: bool) -> Model:
        self._across_classes = value
        return self

    def getNmsAcrossClasses(self) -> bool:
        return self._across_classes

    @raises_cv2_errors
    def detect(self, frame: np.ndarray, confThreshold: float = 0.5, nmsThreshold: float = 0) -> Any:
        """Return labels, scores, and rows of (left, top, width, height) in the image's pixels."""
        outputs = self.predict(frame)
        if any(array.shape[-1:] != (7,) for array in outputs):
            raise UsageError("detect needs a net whose outputs are rows of 7, as DetectionOutput's")
        rows = np.concatenate([array.reshape(-1, 7) for array in outputs])
        rows = rows[rows[:, 2] >= confThreshold]
        if not len(rows):
            return (), (), ()
        size = np.array(self._input_size() if _IMAGE_INFO in self._declared else frame.shape[1::-1])
        corners = rows[:, 3:].reshape(-1, 2, 2)
        # As in OpenCV, a box that would be under three pixels is taken to be in fractions.
        is_fraction = (np.diff(np.trunc(corners), axis=1) < 2).any(axis=2, keepdims=True)
        scaled = np.where(is_fraction, corners * size.astype(np.float32), corners)
        low, high = scaled.astype(np.int32).swapaxes(0, 1)
        start = low.clip(0, size - 1)
        boxes = np.hstack([start, (high - low + 1).clip(1, size - start)])
        return rows[:, 1].astype(np.int32), rows[:, 2], boxes.astype(np.int32)
