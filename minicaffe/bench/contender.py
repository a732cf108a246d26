"""Times one contender on the workload in the working folder, and prints its figures as JSON.

Caffe's own Python runs this file too, so it keeps to Python 3.6. Every step ends by reading a
result on the host, and those of whole nets begin by taking their input from there.
"""

import importlib
import json
import re
import statistics
import sys
import time
from pathlib import Path
from typing import Any, Callable, Tuple

import numpy as np

Step = Callable[[], Any]
WARMING_STEPS = 4  # which compile kernels, pack weights, and record and bind tapes


def read(folder: Path) -> Tuple[dict, dict]:
    """Return the workload that `workloads.prepare` wrote, and its inputs."""
    with np.load(str(folder / "inputs.npz")) as inputs:
        return json.loads((folder / "workload.json").read_text()), dict(inputs)


def pycaffe_step(name: str, workload: dict, inputs: dict) -> Step:
    caffe, mode = importlib.import_module(name.partition("-")[0]), workload["mode"]
    solver = caffe.get_solver("solver.prototxt") if mode == "train" else None
    options: dict = {"weights": "net.caffemodel"} if mode == "infer" else {}
    if name.endswith("-lean"):
        options["keep"] = []
    net = solver.net if solver else caffe.Net("net.prototxt", caffe.TEST, **options)
    return step_of(net, solver, workload, inputs)


def step_of(net: Any, solver: Any, workload: dict, inputs: dict) -> Step:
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
    return loss_alone if workload["mode"] == "loss" else whole_net


def median_ms(step: Step, seconds: float) -> Tuple[float, Any]:
    """Time at least three warm steps, and return the last one's result too."""
    for _ in range(WARMING_STEPS):
        step()
    times: list = []
    end = time.perf_counter() + seconds
    while time.perf_counter() < end or len(times) < 3:
        start = time.perf_counter()
        result = step()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times), result


def main(name: str, seconds: str, module: str) -> None:
    """`module` is a file with a function `step`, or empty for a contender that speaks pycaffe."""
    make = pycaffe_step
    if module:
        sys.path.append(str(Path(module).parent))
        make = importlib.import_module(Path(module).stem).step
    ms, result = median_ms(make(name, *read(Path())), float(seconds))
    if not np.isfinite(result):
        sys.exit(f"{name} computed {result}, so its time means nothing")
    status = Path("/proc/self/status")  # getrusage would count the parent's peak as well
    peak = (
        int(re.findall(r"VmHWM:\s*(\d+)", status.read_text())[0]) / 1024 if status.exists() else 0
    )
    print(json.dumps({"ms": ms, "peak": peak}))


if __name__ == "__main__":
    main(*sys.argv[1:])
