import os
import re
import signal
import subprocess
import sys
import sysconfig
import time
from pathlib import Path

import numpy as np
import pytest

import minicaffe
from minicaffe.formats.metrics import read_metrics
from minicaffe.formats.solver_state import read_state
from tests.support import detector_job, training
from tests.support.nets import assert_close
from tests.support.training import BODY, COMMAND, DATA, weights_in, write_job

pytestmark = pytest.mark.usefixtures("here")
TRAIN = [*COMMAND, "train", "--solver", "solver.prototxt"]
TWO_RANKS = [str(Path(sysconfig.get_path("scripts"), "mpiexec")), "-n", "2", *TRAIN]
ON_A_LIST = [*TRAIN, "--gpu", "0,0"]
CERTAIN = (DATA + BODY).replace("crop_size: 6 mirror: true", "").replace('"Dropout"', '"TanH"')


def run(*command, **variables):
    options = {"capture_output": True, "text": True, "timeout": 300, "stdin": subprocess.DEVNULL}
    return subprocess.run(command, env=training.LOGGING | variables, **options)


def test_two_ranks_of_8_reach_the_weights_of_one_of_16():
    fields = {"clip_gradients": 0.5, "weight_decay": 0.01, "display": 5}
    minicaffe.get_solver(write_job(CERTAIN.replace("size: 8", "size: 16"), **fields)).solve()
    write_job(CERTAIN, snapshot_prefix='"two"', **fields)
    job = run(*TWO_RANKS)
    assert job.returncode == 0, job.stderr
    assert_close(weights_in("two_iter_10.caffemodel"), weights_in("run_iter_10.caffemodel"), 1e-5)
    assert job.stderr.count("Iteration 5, lr") == 1


def test_two_ranks_step_down_a_plateau_where_one_does():
    fields = {"lr_policy": '"plateau"', "gamma": 0.5, "plateau_winsize": [1] * 20, "max_iter": 20}
    minicaffe.get_solver(write_job(CERTAIN.replace("size: 8", "size: 16"), **fields)).solve()
    write_job(CERTAIN, snapshot_prefix='"two"', **fields)
    assert run(*TWO_RANKS).returncode == 0
    one, two = (read_state(f"{name}_iter_20.solverstate") for name in ("run", "two"))
    assert one.current_step == two.current_step > 1
    assert_close(weights_in("two_iter_20.caffemodel"), weights_in("run_iter_20.caffemodel"), 1e-5)


def test_two_ranks_report_the_mean_ap_that_one_finds(log):
    log.set_level("INFO", "minicaffe")
    job = Path(detector_job.write_job())
    job.write_text(job.read_text().replace(": 30", ": 2").replace("0.01", "0.0001"))
    assert run(*TWO_RANKS, "--metrics", "two.jsonl").returncode == 0
    minicaffe.get_solver(job).solve("run_iter_2.solverstate")
    (found,) = read_metrics("two.jsonl")[-1]["outputs"].values()
    assert 0 < found < 1
    assert f"    Test net output #0: detection_eval = {found:g}" in log.messages


def test_resuming_is_exact():
    write_job(snapshot=4)
    assert run(*TWO_RANKS).returncode == 0
    unbroken = weights_in("run_iter_10.caffemodel")
    assert run(*TWO_RANKS, "--snapshot", "run_iter_4.solverstate").returncode == 0
    assert np.array_equal(weights_in("run_iter_10.caffemodel"), unbroken)


WATCHER = """
import os, pathlib, caffe
class Watch(caffe.Layer):
    def setup(self, bottom, top):
        pathlib.Path(f"rank{caffe.solver_rank()}of{caffe.solver_count()}").write_text(str(os.getpid()))
    def forward(self, bottom, top):
        if caffe.solver_rank() == 1 and os.path.exists("fail"):
            raise ValueError("a fault of rank one")
"""


@pytest.fixture
def watched(monkeypatch, here):
    Path("watcher.py").write_text(WATCHER)
    paths = filter(None, [str(here), os.environ.get("PYTHONPATH")])
    monkeypatch.setitem(training.LOGGING, "PYTHONPATH", os.pathsep.join(paths))
    layer = 'layer { name: "w" type: "Python" python_param { module: "watcher" layer: "Watch" } }'
    write_job(DATA + BODY + layer, display=10, snapshot=10, max_iter=10**8)


def test_a_killed_rank_ends_the_job(watched, here):
    job = training.start(*TWO_RANKS)
    os.kill(int(Path("rank1of2").read_text()), signal.SIGKILL)
    assert job.wait(60) != 0
    wait_for_the_ranks_to_end()
    assert read_state("run_iter_10.solverstate").iteration == 10


def test_an_error_on_one_rank_ends_all_with_its_cause(watched):
    job = training.start(*TWO_RANKS)
    Path("fail").touch()
    assert job.wait(60) != 0
    wait_for_the_ranks_to_end()
    assert "rank 1: a fault of rank one" in Path("log").read_text()


def test_a_signal_stops_all_ranks_with_a_snapshot(watched):
    job = training.start(*ON_A_LIST)
    job.send_signal(signal.SIGINT)
    assert job.wait(60) == 0
    log = Path("log").read_text()
    assert "Optimization stopped early." in log
    assert len(read_state(re.findall(r"run_iter_\d+.solverstate", log)[-1]).extra["train"]) == 2


def has_ended(rank):
    state = run("ps", "-o", "stat=", "-p", Path(f"rank{rank}of2").read_text()).stdout.strip()
    return state[:1] in ("", "Z")


def wait_for_the_ranks_to_end():
    deadline = time.monotonic() + 60
    while not (has_ended(0) and has_ended(1)):
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_a_hang_up_of_mpiexec_leaves_a_snapshot(watched, here):
    write_job(Path("net.prototxt").read_text(), display=10, max_iter=10**8)
    job = training.start(*TWO_RANKS)
    job.send_signal(signal.SIGHUP)
    job.wait(60)
    wait_for_the_ranks_to_end()
    (path,) = here.glob("run_iter_*.solverstate")
    state = read_state(path)
    assert state.iteration > 10
    write_job(max_iter=state.iteration, snapshot_prefix='"unbroken"')
    assert run(*TWO_RANKS).returncode == 0
    unbroken = f"unbroken_iter_{state.iteration}"
    assert read_state(f"{unbroken}.solverstate").extra == state.extra
    assert np.array_equal(weights_in(f"{unbroken}.caffemodel"), weights_in(state.weights_path))


def test_the_launcher_of_another_mpi_is_refused(here):
    write_job()
    job = run(*TRAIN, OMPI_COMM_WORLD_SIZE="2")
    assert job.returncode == 1
    assert "would train apart" in job.stderr
    assert not list(here.glob("run*"))


def test_one_device_imports_no_mpi():
    write_job()
    script = "from minicaffe.cli import main; import sys; main(sys.argv[1:]); print(*sys.modules)"
    modules = run(sys.executable, "-c", script, *TRAIN[3:]).stdout.split()
    assert "minicaffe.solvers.solver" in modules
    assert not {"mpi4py", "minicaffe.solvers.parallel"} & set(modules)
