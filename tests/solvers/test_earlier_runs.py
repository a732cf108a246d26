"""No run destroys the snapshots or the metrics of another."""

import errno
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import minicaffe
from minicaffe.cli import main
from minicaffe.errors import FileError
from minicaffe.formats.metrics import read_metrics
from tests.support.training import COMMAND, weights_in, write_job

pytestmark = pytest.mark.usefixtures("here")
TRAIN = ["train", "--solver", "solver.prototxt", "--metrics", "run.jsonl"]


def snapshots(folder="."):
    return {path.name: path.read_bytes() for path in Path(folder).glob("run_iter_*")}


def weights_restored_from(state):
    solver = minicaffe.get_solver("solver.prototxt")
    solver.restore(state)
    solver.net.save("now.caffemodel")
    return weights_in("now.caffemodel")


@pytest.mark.parametrize(("form", "suffix"), [("BINARYPROTO", ""), ("HDF5", ".h5")])
def test_four_runs_keep_all_their_snapshots(form, suffix, log):
    log.set_level("INFO", "minicaffe")
    runs = []
    for seed in range(4):
        minicaffe.SGDSolver(write_job(random_seed=seed, snapshot=5, snapshot_format=form)).solve()
        runs.append((snapshots(), weights_in(f"run_iter_5.caffemodel{suffix}")))
    for folder, (stored, weights) in zip([*(f"run_earlier_{n}" for n in (1, 2, 3)), "."], runs):
        assert snapshots(folder) == stored
        state = Path(folder, f"run_iter_5.solverstate{suffix}")
        np.testing.assert_equal(weights_restored_from(state), weights)
        assert str(state) in log.text


def test_a_resumed_run_keeps_the_snapshots_that_it_passes():
    solver = minicaffe.get_solver(write_job(snapshot=4))
    solver.solve()
    first = snapshots()
    solver.param.base_lr = 0.5
    solver.solve("run_iter_8.solverstate")
    assert snapshots("run_earlier_1") == {name: first[name] for name in first if "_10." in name}
    assert snapshots()["run_iter_8.caffemodel"] == first["run_iter_8.caffemodel"]
    assert snapshots()["run_iter_10.caffemodel"] != first["run_iter_10.caffemodel"]


def test_a_run_replaces_its_own_snapshot_but_not_a_rivals(here):
    ours, rival = (minicaffe.get_solver(write_job(random_seed=seed)) for seed in (1, 2))
    ours.snapshot()
    ours.snapshot()
    assert not list(here.glob("*earlier*"))
    for turn, solver in enumerate([rival, ours, rival], 1):
        before = snapshots()
        solver.snapshot()
        assert snapshots(f"run_earlier_{turn}") == before


def test_runs_at_the_same_time_lose_nothing(here):
    write_job(snapshot=1, max_iter=60, random_seed=None)
    jobs = [subprocess.Popen([*COMMAND, *TRAIN[:3]]) for _ in range(2)]
    assert [job.wait(120) for job in jobs] == [0, 0]
    assert len({path.read_bytes() for path in here.rglob("*.caffemodel")}) == 120


def test_a_state_never_resumes_with_a_later_runs_weights():
    minicaffe.get_solver(write_job()).solve()
    weights = weights_in("run_iter_10.caffemodel")
    shutil.copy("run_iter_10.solverstate", "best.solverstate")
    minicaffe.get_solver(write_job(random_seed=4)).solve()
    np.testing.assert_equal(weights_restored_from("best.solverstate"), weights)
    Path("run_earlier_1/run_iter_10.caffemodel").unlink()
    with pytest.raises(FileError, match="does not exist"):
        weights_restored_from("run_earlier_1/run_iter_10.solverstate")


def test_a_link_is_not_written_through():
    Path("best.caffemodel").write_bytes(b"precious")
    Path("run_iter_10.caffemodel").symlink_to("best.caffemodel")
    minicaffe.get_solver(write_job()).solve()
    assert Path("best.caffemodel").read_bytes() == b"precious"


def test_a_failed_snapshot_puts_the_old_one_back(monkeypatch):
    minicaffe.get_solver(write_job()).solve()
    before = snapshots()

    def fsync(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(FileError, match="No space"):
        minicaffe.get_solver(write_job(random_seed=4)).solve()
    assert snapshots() == before
    assert not Path("run_earlier_1").exists()


def iterations(path):
    return [record["iteration"] for record in read_metrics(path)]


def test_each_new_run_has_its_own_metrics(log):
    log.set_level("INFO", "minicaffe")
    for display in (2, 5, 10):
        write_job(display=display)
        assert main(TRAIN) == 0
    assert iterations("run_earlier_1.jsonl") == [0, 2, 4, 6, 8, 10]
    assert iterations("run_earlier_2.jsonl") == [0, 5, 10]
    assert len(Path("run.jsonl").read_text().splitlines()) == 2
    assert "run_earlier_2.jsonl" in log.text
    write_job(net='"absent.prototxt"')
    assert main(TRAIN) == 1
    assert iterations("run.jsonl") == [0, 10]


def test_a_resumed_run_adds_to_its_own_metrics_only(here):
    write_job(display=5, snapshot=5)
    main(TRAIN)
    write_job(display=5, max_iter=15)
    main([*TRAIN, "--snapshot", "run_iter_10.solverstate"])
    assert iterations("run.jsonl") == [0, 5, 10, 15]
    assert not list(here.glob("*earlier*"))

    write_job(display=5)
    main([*TRAIN, "--snapshot", "run_iter_5.solverstate"])
    assert iterations("run.jsonl") == [0, 5, 10]
    assert iterations("run_earlier_1.jsonl") == [0, 5, 10, 15]

    os.utime("run_iter_5.solverstate", (0, 0))  # from a run before that of the metrics
    main([*TRAIN, "--snapshot", "run_iter_5.solverstate"])
    assert iterations("run.jsonl") == [5, 10]
    assert iterations("run_earlier_2.jsonl") == [0, 5, 10]
