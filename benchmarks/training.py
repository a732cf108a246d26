"""What surrounds a training step: reading an LMDB, and sharing the work between two ranks."""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import minicaffe
from minicaffe.data.databases import write_database
from minicaffe.device import current
from minicaffe.resources import MODELS

_SOLVER = 'net: "{}" lr_policy: "fixed" base_lr: 1e-5 momentum: 0.9 snapshot_after_train: false '


def solver_on_database(model: str, shape: tuple[int, ...], options: str = "") -> str:
    """Write a solver for a bundled net, with a Data layer in place of its inputs."""
    random = np.random.default_rng(0)
    count = 16 * shape[0]
    images = random.integers(0, 256, (count, *shape[1:]), np.uint8)
    write_database(f"{model}_lmdb", images, random.integers(0, 10, count), "lmdb")
    text = (MODELS / f"{model}.prototxt").read_text()
    data = (
        'layer { name: "data" type: "Data" top: "data" top: "label"'
        " transform_param { scale: 0.004 }"
        f' data_param {{ source: "{model}_lmdb" backend: LMDB batch_size: {shape[0]} }} }}\n'
    )
    Path("net.prototxt").write_text(data + text[text.index('layer {\n  name: "conv1"') :])
    Path("solver.prototxt").write_text(_SOLVER.format("net.prototxt") + options)
    return "solver.prototxt"


def database_overhead() -> None:
    Path("in_memory.prototxt").write_text(_SOLVER.format("lenet"))
    paths = ["in_memory.prototxt", solver_on_database("lenet", (64, 1, 28, 28))]
    solvers = [minicaffe.get_solver(path) for path in paths]
    solvers[0].net.blobs["data"].data[...] = np.random.default_rng(0).random((64, 1, 28, 28))
    times: list[list[float]] = [[], []]
    for _ in range(21):
        for solver, own in zip(solvers, times):
            start = time.perf_counter()
            solver.step(50)
            own.append((time.perf_counter() - start) / 50 * 1e3)
    memory, database = (statistics.median(own[1:]) for own in times)
    more = database / memory - 1
    print(f"LeNet: {memory:.2f} ms a step from memory, {database:.2f} ms from LMDB ({more:+.0%})")


def rank_scaling() -> None:
    """Each rank is bound to a core of its own, so one rank has half the cores of two."""
    batch, cores = 8, sorted(os.sched_getaffinity(0))
    solver = solver_on_database("googlenet", (batch, 3, 224, 224), "display: 4 max_iter: 25")
    programs = Path(sys.executable).parent
    rates = {1: 0.0, 2: 0.0}
    for ranks in [1, 2] * 3:
        command = [programs / "mpiexec"]
        for core in cores[:ranks]:
            command += ["-n", "1", "taskset", "-c", str(core), programs / "minicaffe"]
            command += ["train", "--solver", solver, ":"]
        threads = dict.fromkeys(["POCL_MAX_PTHREAD_COUNT", "CL_CONFIG_CPU_TBB_NUM_WORKERS"], "1")
        environment = {**os.environ, **threads, "GLOG_minloglevel": "0"}
        log = subprocess.check_output(command[:-1], env=environment, stderr=subprocess.STDOUT)
        steps = statistics.median(map(float, re.findall(rb"\((\S+) iter/s", log)[2:]))
        rates[ranks] = max(rates[ranks], steps * batch * ranks)
    print(f"GoogLeNet: {rates[1]:.1f} images/s on one rank, {rates[2]:.1f} on two", end=" ")
    print(f"({rates[2] / rates[1]:.2f}x)")


if __name__ == "__main__":
    print(current().name)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        database_overhead()
        rank_scaling()
