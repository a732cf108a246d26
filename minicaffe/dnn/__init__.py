"""A stand-in for OpenCV 4's `cv2.dnn`, for Caffe's files. Its other names are OpenCV's own."""

from typing import Any

from minicaffe.dnn import opencv
from minicaffe.dnn.custom import registerLayer, unregisterLayer
from minicaffe.dnn.models import (
    ClassificationModel,
    DetectionModel,
    KeypointsModel,
    Model,
    SegmentationModel,
)
from minicaffe.dnn.net import Net, readNet, readNetFromCaffe

DNN_BACKEND_DEFAULT, DNN_BACKEND_HALIDE, DNN_BACKEND_INFERENCE_ENGINE = 0, 1, 2
DNN_BACKEND_OPENCV, DNN_BACKEND_VKCOM, DNN_BACKEND_CUDA = 3, 4, 5
DNN_TARGET_CPU, DNN_TARGET_OPENCL, DNN_TARGET_OPENCL_FP16, DNN_TARGET_MYRIAD = 0, 1, 2, 3
DNN_TARGET_VULKAN, DNN_TARGET_CUDA, DNN_TARGET_CUDA_FP16 = 4, 6, 7

__all__ = [
    "ClassificationModel",
    "DetectionModel",
    "KeypointsModel",
    "Model",
    "Net",
    "SegmentationModel",
    "readNet",
    "readNetFromCaffe",
    "registerLayer",
    "unregisterLayer",
]


def __getattr__(name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(f"module 'minicaffe.dnn' has no attribute {name!r}")
    return getattr(opencv.load(f"minicaffe.dnn.{name}").dnn, name)
