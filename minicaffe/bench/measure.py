"""Times a workload: minicaffe in this process with its values checked, or anyone in a child."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any, NamedTuple

from minicaffe.bench import check, contender
from minicaffe.errors import MinicaffeError
from minicaffe.net.net import Net
from minicaffe.proto.caffe_pb2 import TEST
from minicaffe.solvers.kinds import get_solver

_FOLDER = Path(__file__).parent
# Else glibc returns PyTorch's temporary tensors to the system, and it faults them in on every step.
_FAIR_TO_TORCH = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(1 << 34)}


class PeerError(MinicaffeError):
    """A contender in a child process gave no figures."""


class Checked(NamedTuple):
    batch: int
    ms: float
    flops: int  # of a step
    error: float
    place: str  # of that error


def checked(folder: Path, seconds: float) -> Checked:
    """Time the workload that `workloads.prepare` has written, and then check its values."""
    workload, inputs = contender.read(folder)
    solver = get_solver(folder / "solver.prototxt") if workload["mode"] == "train" else None
    net = solver.net if solver else Net(folder / "net.prototxt", TEST)
    check.vary_parameters(net)
    step = contender.step_of(net, solver, workload, inputs)
    ms, _ = contender.median_ms(step, seconds)
    error, place = check.worst_error(net, step, workload, inputs)
    return Checked(len(inputs["data"]), ms, _flops(net, trains=bool(solver)), error, place)


def _flops(net: Net, trains: bool) -> int:
    """Count the products, done the plain way. Each gradient costs what the forward pass does."""
    return sum(
        node.layer.flops(node.bottom, node.top) * (2 + any(node.propagate_down) if trains else 1)
        for node in net.engine.nodes
        if node.layer.type in ("Convolution", "InnerProduct")
    )


def in_child(
    python: str, name: str, folder: Path, seconds: float, module: Path | None = None
) -> dict[str, float]:
    """Run contender.py. `module` has the `step` of a contender that it does not know."""
    is_torch = name.startswith("torch")
    module = _FOLDER / "torch_peer.py" if is_torch else module
    arguments = [str(_FOLDER / "contender.py"), name, str(seconds), str(module or "")]
    environment = {**os.environ, "GLOG_minloglevel": "2", **(_FAIR_TO_TORCH if is_torch else {})}
    return json.loads(_last_line(python, arguments, cwd=folder, env=environment))


def torch_facts(python: str) -> tuple[str, list[str]]:
    """Return PyTorch's version, and the names of the GPUs that it can use."""
    version, *gpus = json.loads(_last_line(python, [str(_FOLDER / "torch_peer.py")]))
    return version, gpus


def _last_line(python: str, arguments: list[str], **options: Any) -> str:
    program = Path(shutil.which(python) or python).absolute()  # the child has another folder
    try:
        child = subprocess.run(
            [program, "-B", *arguments], capture_output=True, text=True, errors="replace", **options
        )
    except OSError as error:
        raise PeerError(f"cannot run {python}: {error.strerror}") from error
    if child.returncode:
        cause = child.stderr.strip().rpartition("\n")[2] or f"exit status {child.returncode}"
        raise PeerError(f"{python} failed: {cause}")
    return child.stdout.strip().rpartition("\n")[2]
