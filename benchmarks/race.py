"""Races minicaffe against its peers on the device in use, and prints a Markdown table.

On a CPU the peers are PyTorch, OpenCV 4, ONNX Runtime, OpenVINO and, if CAFFE_PYTHON names its
Python, Caffe. On a GPU the peer is PyTorch with CUDA, in float32 with TF32 off. PEER_PYTHON names
the Python that has the peers. A figure is the median step of a contender's best round, in a process
of its own.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

from benchmarks.workloads import WORKLOADS, prepare
from minicaffe.device import current

Figures = dict[str, float]
_CPU_PEERS = {
    "loss": ["torch"],
    "train": ["torch", "torch-nhwc"],
    "infer": ["torch-nhwc", "opencv", "onnxruntime", "openvino"],
}
_CPU_PEERS["small"] = _CPU_PEERS["infer"][1:]
# Else glibc returns PyTorch's temporary tensors to the system, and it faults them in on every step.
_FAIR_TO_TORCH = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(1 << 34)}


def peers_for(mode: str) -> list[str]:
    if not current().is_cpu:
        return ["torch-cuda"] if mode == "loss" else ["torch-cuda", "torch-cuda-nhwc"]
    return ["caffe"] * ("CAFFE_PYTHON" in os.environ) + _CPU_PEERS[mode]


def measure(contender: str, folder: str, seconds: float) -> Figures:
    variable = {"minicaffe": "", "caffe": "CAFFE_PYTHON"}.get(
        contender.partition("-")[0], "PEER_PYTHON"
    )
    python = Path(os.environ.get(variable, sys.executable)).absolute()
    command = [python, "-B", Path(__file__).with_name("contender.py"), contender, str(seconds)]
    extra = _FAIR_TO_TORCH if contender.startswith("torch") else {}
    environment = {**os.environ, "GLOG_minloglevel": "2", **extra}
    printed = subprocess.check_output(command, cwd=folder, env=environment)
    return json.loads(printed.splitlines()[-1])


def race(workload: str, rounds: int, seconds: float) -> dict[str, Figures]:
    best: dict[str, Figures] = {}
    with tempfile.TemporaryDirectory() as folder:
        prepare(workload, Path(folder))
        mode = workload.partition("-")[0]
        ours = ["minicaffe", "minicaffe-lean"] if mode in ("infer", "small") else ["minicaffe"]
        for contender in [*ours, *peers_for(mode)] * rounds:
            figures = measure(contender, folder, seconds)
            best[contender] = min(best.get(contender, figures), figures, key=lambda run: run["ms"])
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-k", default="", help="race the workloads with this in their name")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=1, help="for each contender in a round")
    flags = parser.parse_args()
    print(f"{current().name}, {current().compute_units} compute units\n")
    print(
        "| Workload | minicaffe | with `keep=[]` | Caffe | Fastest peer | vs Caffe | vs fastest |"
    )
    print("| --- |" + " ---: |" * 6)
    ratios: dict[str, list[float]] = {}
    for workload in (name for name in WORKLOADS if flags.k in name):
        peers = race(workload, flags.rounds, flags.seconds)
        ours, caffe = peers.pop("minicaffe"), peers.get("caffe")
        lean = peers.pop("minicaffe-lean", None)
        fastest = min(peers, key=lambda name: peers[name]["ms"])
        cells = [workload, *map(_cell, (ours, lean, caffe)), f"{_cell(peers[fastest])}, {fastest}"]
        for title, peer in (("Caffe", caffe), ("the fastest peer", peers[fastest])):
            cells.append(f"{peer['ms'] / ours['ms']:.2f}" if peer else "")
            if peer:
                key = f"{workload.partition('-')[0]} against {title}"
                ratios.setdefault(key, []).append(peer["ms"] / ours["ms"])
        print("|", " | ".join(cells), "|", flush=True)
    print("\nGeometric means:")
    for key, values in ratios.items():
        print(f"- {key}: {geometric_mean(values):.2f}")


def _cell(figures: Figures | None) -> str:
    return (
        f"{figures['ms']:.{3 if figures['ms'] < 1 else 1}f} ms, {figures['peak']:.0f} MB"
        if figures
        else ""
    )


if __name__ == "__main__":
    main()
