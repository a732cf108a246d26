"""The race's inference engines. minicaffe/bench/contender.py loads this in the peers' Python."""

import importlib
import os
import sys
from collections.abc import Callable

Step = Callable[[], float]


def opencv_step(inputs: dict) -> Step:
    net = importlib.import_module("cv2").dnn.readNetFromCaffe("net.prototxt", "net.caffemodel")

    def step() -> float:
        net.setInput(inputs["data"])
        return net.forward().sum()

    return step


def onnxruntime_step(inputs: dict) -> Step:
    runtime = importlib.import_module("onnxruntime")
    options = runtime.SessionOptions()
    options.intra_op_num_threads = os.cpu_count()
    session = runtime.InferenceSession("net.onnx", options)
    return lambda: session.run(None, inputs)[0].sum()


def openvino_step(inputs: dict) -> Step:
    sys.modules["openvino_telemetry"] = None  # which would report to its makers
    options = {"INFERENCE_PRECISION_HINT": "f32", "PERFORMANCE_HINT": "LATENCY"}
    model = importlib.import_module("openvino").Core().compile_model("net.onnx", "CPU", options)
    request = model.create_infer_request()
    return lambda: request.infer(inputs)[0].sum()


def step(name: str, workload: dict, inputs: dict) -> Step:
    makers = {"onnxruntime": onnxruntime_step, "opencv": opencv_step, "openvino": openvino_step}
    return makers[name](inputs)
