"""Puts the Caffe reader back into an OpenCV that has lost it, for `minicaffe python`."""

import functools
from types import ModuleType
from typing import Any

from minicaffe import dnn
from minicaffe.dnn import reading

_MODELS: list[type[dnn.Model]] = [dnn.Model, *dnn.Model.__subclasses__()]


def restore_reader(cv2: ModuleType) -> None:
    if hasattr(cv2.dnn, "readNetFromCaffe"):
        return
    their_reader = cv2.dnn.readNet

    @functools.wraps(their_reader)
    def read(*arguments: Any, **keywords: Any) -> Any:
        is_caffe = reading.caffe_files(*arguments, **keywords)
        return (dnn.readNet if is_caffe else their_reader)(*arguments, **keywords)

    cv2.dnn.readNet, cv2.dnn.readNetFromCaffe = read, dnn.readNetFromCaffe
    cv2.dnn.DNN_BACKEND_HALIDE = dnn.DNN_BACKEND_HALIDE
    for ours in _MODELS:
        ours.original = getattr(cv2.dnn, ours.__name__)
        setattr(cv2.dnn, ours.__name__, ours)
        setattr(cv2, f"dnn_{ours.__name__}", ours)
