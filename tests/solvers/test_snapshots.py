"""A run is never lost: resuming is exact, and no accident spoils the last snapshot."""

import errno
import os
import shutil
import signal
import subprocess
from pathlib import Path

import cv2
import h5py
import numpy as np
import pytest

import minicaffe
from minicaffe.errors import FileError
from minicaffe.formats.blobs import array_to_datum
from minicaffe.formats.solver_state import read_state
from minicaffe.proto.caffe_pb2 import AnnotatedDatum
from tests.support import annotated, training
from tests.support.nets import assert_close
from tests.support.training import BODY, COMMAND, DATA, weights_in, write_job

pytestmark = pytest.mark.usefixtures("here")
TRAIN = [*COMMAND, "train", "-solver", "solver.prototxt"]
STORED = Path(__file__).with_name("stored")


def image_files():
    images, labels = training.samples(21)
    for index, image in enumerate(images):
        cv2.imwrite(f"{index}.png", image.transpose(1, 2, 0))
    Path("list.txt").write_text("".join(f"{i}.png {label}\n" for i, label in enumerate(labels)))
    return """layer { name: "data" type: "ImageData" top: "data" top: "label"
        transform_param { scale: 0.004 crop_size: 6 mirror: true }
        image_data_param { source: "list.txt" batch_size: 8 shuffle: true } }"""


def hdf5_files():
    images, labels = training.samples(21)
    for name, part in (("a.h5", slice(9)), ("b.h5", slice(9, None))):
        with h5py.File(name, "w") as file:
            file["data"], file["label"] = images[part] / 255, labels[part]
    Path("list.txt").write_text("a.h5\nb.h5\n")
    return """layer { name: "data" type: "HDF5Data" top: "data" top: "label"
        hdf5_data_param { source: "list.txt" batch_size: 8 shuffle: true } }"""


def annotated_records():
    images, labels = training.samples(21)
    records = [AnnotatedDatum(datum=array_to_datum(*pair)) for pair in zip(images, labels.tolist())]
    annotated.store(*records)
    return annotated.annotated_layer(f"{annotated.EVERYTHING} scale: 0.004", annotated.sampler(), 8)


@pytest.mark.parametrize("data", [lambda: DATA, image_files, hdf5_files, annotated_records])
@pytest.mark.parametrize(("kind", "form"), [("SGD", "BINARYPROTO"), ("Adam", "HDF5")])
def test_a_resumed_run_is_bit_identical(data, kind, form):
    fields = {"type": f'"{kind}"', "snapshot_format": form, "test_iter": 1, "test_interval": 3}
    path = write_job(data() + BODY, snapshot=4, random_seed=None, iter_size=2, **fields)
    suffix = ".h5" * (form == "HDF5")
    minicaffe.get_solver(path).solve()
    unbroken = weights_in(f"run_iter_10.caffemodel{suffix}")
    minicaffe.set_random_seed(99)
    minicaffe.get_solver(path).solve(f"run_iter_4.solverstate{suffix}")
    assert np.array_equal(weights_in(f"run_iter_10.caffemodel{suffix}"), unbroken)


@pytest.mark.parametrize("suffix", ["", ".h5"])
@pytest.mark.parametrize("run", ["1.0", "1.0-leveldb"])
def test_a_stored_run_goes_on_to_the_same_weights(run, suffix):
    """The second run has Adam, a mean file, and layer names that cannot be HDF5 paths."""
    if "leveldb" in run:
        pytest.importorskip("plyvel", reason="it has wheels for few systems")
    shutil.copytree(STORED / run, ".", dirs_exist_ok=True)
    solver = minicaffe.get_solver("solver.prototxt")
    solver.solve(f"run_iter_4.solverstate{suffix}")
    assert_close(weights_in("run_iter_10.caffemodel"), weights_in("expected.caffemodel"))


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_every_data_layer_goes_on_from_a_stored_state(monkeypatch, version):
    """Release 1.0 wrote v1 and the four batches after it. A new snapshot falls in their midst."""
    shutil.copytree(STORED, ".", dirs_exist_ok=True)
    monkeypatch.chdir("readers")
    found = {}
    for start in (3, 5):
        solver = minicaffe.get_solver(f"{version}_solver.prototxt")
        solver.restore(f"{version}_iter_{start}.solverstate")
        for _ in range(2):
            solver.step(1)
            for name, blob in solver.net.blobs.items():
                found.setdefault(name, []).extend(blob.data.ravel())
        solver.snapshot()
    with np.load(f"{version}_next.npz") as expected:
        for name in expected:
            assert_close(found[name], expected[name])


def test_the_state_of_another_rule_is_refused():
    minicaffe.get_solver(write_job()).solve()
    with pytest.raises(FileError, match="history"):
        minicaffe.get_solver(write_job(type='"Adam"')).restore("run_iter_10.solverstate")


@pytest.mark.parametrize("failing_write", [1, 2])
def test_a_full_disk_leaves_the_last_snapshot_whole(here, monkeypatch, failing_write):
    solver = minicaffe.get_solver(write_job())
    solver.solve()
    before = {path: path.read_bytes() for path in here.iterdir() if path.is_file()}
    solver.net.params["fc"][0].data[...] = 1
    writes = iter(range(1, 99))

    def fsync(descriptor):
        if next(writes) >= failing_write:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(FileError, match="No space"):
        solver.snapshot()
    assert {path: path.read_bytes() for path in here.iterdir() if path.is_file()} == before


def test_a_name_that_is_too_long_is_refused_before_training(here):
    with pytest.raises(FileError, match=r"too long.*snapshot_prefix"):
        minicaffe.get_solver(write_job(snapshot=1, snapshot_prefix=f'"{"x" * 250}"'))


def test_paths_may_be_bytes(here):
    path = os.fsencode(write_job(max_iter=2))
    minicaffe.get_solver(path).solve()
    (solver := minicaffe.SGDSolver(path)).restore(b"run_iter_2.solverstate")
    assert solver.iter == 2


def test_kill_9_during_a_snapshot_leaves_the_others_whole(here):
    wide = DATA + BODY.replace("num_output: 3", "num_output: 40000")
    write_job(wide, snapshot=1, display=1, max_iter=1000)
    job = training.start(*TRAIN)
    training.wait_for(job, lambda: any(path.name.startswith(".") for path in here.iterdir()))
    job.kill()
    job.wait()
    states = list(here.glob("run_iter_*.solverstate"))
    assert states
    for path in states:
        assert np.isfinite(weights_in(read_state(path).weights_path)).all()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_signals_snapshot(here, stop):
    write_job(display=10, max_iter=10**8)
    job = training.start(*TRAIN)
    job.send_signal(signal.SIGHUP)
    training.wait_for(job, lambda: list(here.glob("run*.solverstate")))
    job.send_signal(stop)
    assert job.wait(60) == 0
    assert "Optimization stopped early." in Path("log").read_text()
    last = max(read_state(path).iteration for path in here.glob("run*.solverstate"))
    write_job(max_iter=last + 1)
    subprocess.run([*TRAIN, "-snapshot", f"run_iter_{last}.solverstate"], check=True)
    assert Path(f"run_iter_{last + 1}.caffemodel").exists()


def test_a_copied_snapshot_resumes_with_its_own_weights(here):
    (here / "live").mkdir()
    minicaffe.get_solver(write_job(snapshot_prefix='"live/run"')).solve()
    shutil.copytree("live", "kept")
    solver = minicaffe.get_solver(write_job(snapshot_prefix='"live/run"', random_seed=4))
    solver.solve()
    solver.restore("kept/run_iter_10.solverstate")
    solver.net.save("now.caffemodel")
    np.testing.assert_equal(weights_in("now.caffemodel"), weights_in("kept/run_iter_10.caffemodel"))
