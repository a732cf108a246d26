"""Scripts that make their own solvers under mpiexec."""

import sys
from pathlib import Path

import numpy as np
import pytest

import minicaffe
from minicaffe.formats.solver_state import read_state
from tests.solvers.test_parallel import CERTAIN, TRAIN, TWO_RANKS, run
from tests.support.nets import assert_close
from tests.support.training import DATA, weights_in, write_job

pytestmark = pytest.mark.usefixtures("here")
START = """
import os, sys, numpy as np, minicaffe as caffe
rank = int(os.environ["PMI_RANK"])
"""


def run_script(text, succeeds=True):
    Path("script.py").write_text(START + text)
    job = run(*TWO_RANKS[:3], sys.executable, "script.py")
    assert (job.returncode == 0) == succeeds, job.stderr
    return job.stderr


PLAIN = "caffe.SGDSolver('solver.prototxt').solve()"
BY_HAND = """
solver = caffe.get_solver("solver.prototxt")
for _ in range(10):
    solver.net.clear_param_diffs()
    solver.net.forward()
    solver.net.backward()
    solver.apply_update()
solver.snapshot()
"""
WITH_NCCL_AND_MPI4PY = """
from mpi4py import MPI
world = MPI.COMM_WORLD
message = world.isend("mine", 1 - rank)
caffe.set_solver_count(world.size)
caffe.set_solver_rank(rank)
caffe.set_multiprocess(True)
solver = caffe.SGDSolver("solver.prototxt")
if rank:
    solver.net.params["fc"][0].data[...] = 7
nccl = caffe.NCCL(solver, world.bcast(caffe.NCCL.new_uid()))
nccl.bcast()
solver.add_callback(nccl)
if solver.param.layer_wise_reduce:
    solver.net.after_backward(nccl)
for _ in range(10):
    solver.step(1)
    world.Barrier()
solver.test_nets[0].forward()
if rank == 0:
    solver.snapshot()
assert world.recv() == "mine"
message.wait()
MPI.Finalize()
"""


@pytest.mark.parametrize(
    "script", [PLAIN, BY_HAND, WITH_NCCL_AND_MPI4PY], ids=["plain", "by hand", "nccl"]
)
def test_two_ranks_of_8_reach_the_weights_of_one_of_16(script):
    fields = {"test_iter": 1, "test_interval": 5, "random_seed": None}
    minicaffe.get_solver(write_job(CERTAIN.replace("size: 8", "size: 16"), **fields)).solve()
    alone = weights_in("run_iter_10.caffemodel")
    write_job(CERTAIN, **fields)
    run_script("caffe.set_random_seed(1 + rank)\n" + script)
    assert_close(weights_in("run_iter_10.caffemodel"), alone, 1e-5)
    assert len(read_state("run_iter_10.solverstate").extra["train"]) == 2
    (earlier,) = Path().glob("run_earlier_*")
    np.testing.assert_equal(weights_in(earlier / "run_iter_10.caffemodel"), alone)


def test_a_snapshot_on_rank_0_alone_resumes_exactly():
    write_job()
    run_script("""
solver = caffe.get_solver("solver.prototxt")
solver.net.params["fc"][0].data[...] += rank
solver.step(4)
if rank == 0:
    solver.snapshot()
solver.step(6)
solver.net.save(f"unbroken{rank}.caffemodel")
caffe.get_solver("solver.prototxt").solve("run_iter_4.solverstate")
caffe.Net("net.prototxt", "run_iter_10.caffemodel", caffe.TEST)
""")
    for name in ("unbroken0.caffemodel", "unbroken1.caffemodel"):
        np.testing.assert_equal(weights_in("run_iter_10.caffemodel"), weights_in(name))


def test_ranks_with_their_own_prefixes_train_apart():
    for rank in (0, 1):
        Path(write_job(snapshot_prefix=f'"r{rank}"', base_lr=0.01 + rank / 10)).rename(f"s{rank}")
    run_script("for _ in range(1 + rank): caffe.get_solver(f's{rank}').solve()")
    apart = weights_in("r1_iter_10.caffemodel")
    minicaffe.get_solver("s1").solve()
    assert_close(weights_in("r1_iter_10.caffemodel"), apart, 1e-5)  # on another count of cores


def test_a_script_may_choose_to_be_alone(monkeypatch):
    monkeypatch.setenv("PMI_SIZE", "2")
    monkeypatch.setattr(minicaffe.ranks, "_count", None)
    minicaffe.set_solver_count(1)
    minicaffe.get_solver(write_job()).solve()
    assert len(read_state("run_iter_10.solverstate").extra["train"]) == 1


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("caffe.get_solver('solver.prototxt').step(1 + rank)", "rank 1 at step(2)"),
        ("s = caffe.get_solver('solver.prototxt'); 1 / rank; s.solve()", "rank 0 has ended"),
        ("s = caffe.get_solver('solver.prototxt'); rank or s.solve()", "rank 1 has ended"),
        ("s = caffe.get_solver('solver.prototxt'); s.param.base_lr = rank; s.solve()", "base_lr 1"),
        ("[caffe.SGDSolver, caffe.AdamSolver][rank]('solver.prototxt')", "differ in type"),
    ],
)
def test_ranks_that_part_ways_end_with_the_cause(script, message):
    write_job()
    assert message in run_script(script, succeeds=False)


COUNTER = """
import caffe
class Mean(caffe.Layer):
    def setup(self, bottom, top):
        self.blobs.add_blob(1)
    def forward(self, bottom, top):
        self.blobs[0].data[...] += bottom[0].data.mean()
"""
STATISTICS = """
layer { name: "a" type: "BatchNorm" bottom: "data" top: "a" }
layer { name: "b" type: "BN" bottom: "data" top: "b" bn_param { momentum: 0.5 } }
layer { name: "c" type: "Python" bottom: "data" param { lr_mult: 0 }
        python_param { module: "counter" layer: "Mean" } }
layer { name: "silence" type: "Silence" bottom: "b" }
layer { name: "mean" type: "Reduction" bottom: "a" top: "mean" reduction_param { operation: MEAN } }
"""


def test_running_statistics_are_those_of_all_the_ranks(here):
    Path("counter.py").write_text(COUNTER)
    net = DATA.replace("crop_size: 6 mirror: true", "") + STATISTICS
    means = []
    for command, batch in ((TRAIN, 16), (TWO_RANKS, 8)):
        write_job(net.replace("size: 8", f"size: {batch}"), max_iter=3)
        assert run(*command).returncode == 0
        stored = dict(minicaffe.formats.weights.read_weights("run_iter_3.caffemodel"))
        blobs = [stored["a"][0], stored["a"][2], stored["b"][2], stored["c"][0]]
        means.append(np.concatenate([blob.values.ravel() for blob in blobs]))
    assert_close(*means, 1e-5)
