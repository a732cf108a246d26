"""Races minicaffe against its peers on the device in use, and prints a Markdown table.

On a CPU the peers are PyTorch, OpenCV 4, ONNX Runtime, OpenVINO and, if CAFFE_PYTHON names its
Python, Caffe. On a GPU the peer is PyTorch with CUDA, in float32 with TF32 off. PEER_PYTHON names
the Python that has the peers. A figure is the median step of a contender's best round, in a process
of its own.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

import minicaffe
from minicaffe.bench.measure import in_child
from minicaffe.bench.workloads import WORKLOADS, prepare
from minicaffe.device import current

Figures = dict[str, float]
_CPU_PEERS = {
    "loss": ["torch"],
    "train": ["torch", "torch-nhwc"],
    "infer": ["torch-nhwc", "opencv", "onnxruntime", "openvino"],
}
_CPU_PEERS["small"] = _CPU_PEERS["infer"][1:]


def peers_for(mode: str) -> list[str]:
    if not current().is_cpu:
        return ["torch-cuda"] if mode == "loss" else ["torch-cuda", "torch-cuda-nhwc"]
    return ["caffe"] * ("CAFFE_PYTHON" in os.environ) + _CPU_PEERS[mode]


def measure(contender: str, folder: Path, seconds: float) -> Figures:
    maker = contender.partition("-")[0]
    variable = {"minicaffe": "", "caffe": "CAFFE_PYTHON"}.get(maker, "PEER_PYTHON")
    module = Path(__file__).with_name("cpu_peers.py") if variable == "PEER_PYTHON" else None
    return in_child(os.environ.get(variable, sys.executable), contender, folder, seconds, module)


def write_models(folder: Path) -> None:
    """ONNX Runtime and OpenVINO run our own export, as they would for a user who leaves."""
    net = minicaffe.Net(folder / "net.prototxt", minicaffe.TEST)
    for layer in net.layers:
        if layer.type == "BatchNorm":  # with its variance of 0, values would overflow
            layer.blobs[1].data[...] = layer.blobs[2].data[...] = 1
    net.save(folder / "net.caffemodel")
    minicaffe.export_onnx(net, folder / "net.onnx")


def race(workload: str, rounds: int, seconds: float) -> dict[str, Figures]:
    best: dict[str, Figures] = {}
    with tempfile.TemporaryDirectory() as folder:
        prepare(workload, Path(folder))
        mode = workload.partition("-")[0]
        ours = ["minicaffe"]
        if mode in ("infer", "small"):
            write_models(Path(folder))
            ours.append("minicaffe-lean")
        for contender in [*ours, *peers_for(mode)] * rounds:
            figures = measure(contender, Path(folder), seconds)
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
