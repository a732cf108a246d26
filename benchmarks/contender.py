"""Times one contender on the workload in the working folder, and prints its figures as JSON.

Caffe's own Python runs this file too, so it keeps to Python 3.6. Every step ends by reading a
result on the host, and those of whole nets begin by taking their input from there.
"""

import importlib
import json
import os
import re
import statistics
import sys
import time
from pathlib import Path
from typing import Any, Callable  # noqa: UP035 (Python 3.6)

import numpy as np

Step = Callable[[], Any]


def pycaffe_step(name: str, workload: dict, inputs: dict) -> Step:
    caffe, mode = importlib.import_module(name.partition("-")[0]), workload["mode"]
    solver = caffe.get_solver("solver.prototxt") if mode == "train" else None
    options: dict = {"weights": "net.caffemodel"} if mode == "infer" else {}
    if name.endswith("-lean"):
        options["keep"] = []
    net = solver.net if solver else caffe.Net("net.prototxt", caffe.TEST, **options)
    output = net.blobs[workload["layers"][-1]["top"][0]]

    def feed() -> None:
        for blob, values in inputs.items():
            net.blobs[blob].data[...] = values

    def whole_net() -> float:
        feed()
        solver.step(1) if solver else net.forward()
        return output.data.sum()

    def loss_alone() -> float:
        net.forward()
        net.backward()
        return net.blobs["data"].diff.flat[0]

    feed()
    return loss_alone if mode == "loss" else whole_net


def opencv_step(name: str, workload: dict, inputs: dict) -> Step:
    net = importlib.import_module("cv2").dnn.readNetFromCaffe("net.prototxt", "net.caffemodel")

    def step() -> float:
        net.setInput(inputs["data"])
        return net.forward().sum()

    return step


def onnxruntime_step(name: str, workload: dict, inputs: dict) -> Step:
    runtime = importlib.import_module("onnxruntime")
    options = runtime.SessionOptions()
    options.intra_op_num_threads = os.cpu_count()
    session = runtime.InferenceSession("net.onnx", options)
    return lambda: session.run(None, inputs)[0].sum()


def openvino_step(name: str, workload: dict, inputs: dict) -> Step:
    sys.modules["openvino_telemetry"] = None  # which would report to its makers
    options = {"INFERENCE_PRECISION_HINT": "f32", "PERFORMANCE_HINT": "LATENCY"}
    model = importlib.import_module("openvino").Core().compile_model("net.onnx", "CPU", options)
    request = model.create_infer_request()
    return lambda: request.infer(inputs)[0].sum()


_MAKERS = {
    "caffe": pycaffe_step,
    "minicaffe": pycaffe_step,
    "minicaffe-lean": pycaffe_step,
    "onnxruntime": onnxruntime_step,
    "opencv": opencv_step,
    "openvino": openvino_step,
}


def main(name: str, seconds: str) -> None:
    workload, inputs = json.loads(Path("workload.json").read_text()), dict(np.load("inputs.npz"))
    start = time.perf_counter()
    step = (_MAKERS.get(name) or importlib.import_module("torch_peer").step)(name, workload, inputs)
    step()
    first, times = time.perf_counter() - start, []
    while sum(times) < float(seconds) or len(times) < 3:
        start = time.perf_counter()
        result = step()
        times.append(time.perf_counter() - start)
    if not np.isfinite(result):
        sys.exit(f"{name} computed {result}, so its time means nothing")
    status = Path("/proc/self/status")  # getrusage would count the parent's peak as well
    peak = (
        int(re.findall(r"VmHWM:\s*(\d+)", status.read_text())[0]) / 1024 if status.exists() else 0
    )
    print(json.dumps({"ms": 1e3 * statistics.median(times), "first": first, "peak": peak}))


if __name__ == "__main__":
    main(*sys.argv[1:])
