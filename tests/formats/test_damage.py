"""However a file is damaged, it loads or raises our error, in little time and memory.

`python -m tests.formats.test_damage FIRST STOP [KIND ...]` tries more seeds than the test does.
"""

import contextlib
import io
import logging
import os
import signal
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path
from random import Random

import h5py
import numpy as np
import pytest

from minicaffe.data import hdf5, label_maps, labels, lists
from minicaffe.data.sources import windows
from minicaffe.errors import MinicaffeError
from minicaffe.formats import blobs, metrics, prototxt, solver_state, weights
from minicaffe.proto.caffe_pb2 import SolverState
from tests.support import damage

resource = pytest.importorskip("resource", reason="the caps need POSIX")

SEEDS = 40
MOST_SECONDS = 10  # of the processor, for a file that takes milliseconds when it is sound
MOST_GROWTH = 2**28  # bytes
TESTS = Path(__file__).parents[1]
STORED, RUN = TESTS / "formats/stored", TESTS / "solvers/stored"
OLD_NET = b"""input: "x" input_dim: [1, 3, 8, 8]
layers { name: "c" type: CONVOLUTION bottom: "x" top: "c" blobs_lr: 1 weight_decay: 0 param: "w" }
layers { bottom: "c" top: "p" layer { name: "p" type: "pool" kernelsize: 2 pool: AVE } }"""


def read_weights(path):
    stored = [blob for _, each in weights.read_weights(path) for blob in each]
    assert all(blob.values.dtype == "float32" for blob in stored)


def read_mean(path):
    assert blobs.read_binaryproto(path, "mean file").dtype == "float32"


def read_state(path):
    """What was read can be used in sums, and written again."""
    state = solver_state.read_state(path)
    assert np.array(state.plateau.losses, float).ndim == 1
    solver_state.write_state(Path("again"), state, hdf5=False)


def read_metrics(path):
    for record in metrics.read_metrics(path):
        figures = [record["iteration"], record.get("loss"), *record["outputs"].values()]
        np.array([each for each in figures if not isinstance(each, list)], float)


def in_our_json(random, contents):
    state = SolverState.FromString(contents)
    change = random.choice([damage.in_json, damage.in_text])
    state.minicaffe_state = change(random, state.minicaffe_state.encode()).decode(errors="replace")
    return state.SerializeToString()


def saved(save):
    save(stream := io.BytesIO())
    return stream.getvalue()


def save_hdf5_labels(stream):
    with h5py.File(stream, "w") as file:
        file.create_dataset("label", data=np.arange(6.0), compression="gzip", track_times=False)


def save_state_with_a_heap(stream):
    stream.write((RUN / "1.0/run_iter_4.solverstate.h5").read_bytes())
    with h5py.File(stream, "r+") as file:
        for name in ("learned_net", "minicaffe_state"):
            file[name] = file.pop(name)[()].decode()


# Of each kind of file: its reader, its sound contents, and the damage besides that to its bytes.
TEXT, HDF5, HEAP = [damage.in_text], [damage.in_objects], [damage.in_strings] * 3
KINDS = {
    "caffemodel": (read_weights, STORED / "caffe.caffemodel", []),
    "our-caffemodel": (read_weights, STORED / "1.0.caffemodel", []),
    "hdf5-weights": (read_weights, STORED / "caffe.caffemodel.h5", HDF5),
    "our-hdf5-weights": (read_weights, STORED / "1.0.caffemodel.h5", HDF5),
    "heap-weights": (read_weights, RUN / "1.0-leveldb/run_iter_4.caffemodel.h5", HEAP),
    "npz-weights": (read_weights, STORED / "1.0.npz", [damage.in_members]),
    "binaryproto": (read_mean, STORED / "1.0.binaryproto", []),
    "state": (read_state, RUN / "1.0/run_iter_4.solverstate", [in_our_json]),
    "plateau-state": (read_state, RUN / "plateau/run_iter_5.solverstate", [in_our_json]),
    "hdf5-state": (read_state, RUN / "plateau/run_iter_5.solverstate.h5", HDF5),
    "heap-state": (read_state, saved(save_state_with_a_heap), HEAP),
    "metrics": (read_metrics, TESTS / "cli/stored/1.0.jsonl", [*TEXT, damage.in_json]),
    "net": (prototxt.read_net, RUN / "1.0/net.prototxt", TEXT),
    "old-net": (prototxt.read_net, OLD_NET, TEXT),
    "solver": (prototxt.read_solver, RUN / "1.0/solver.prototxt", TEXT),
    "image-list": (lists.read_image_list, b'a.png 0\n"b c.jpg",1\nd/e.png\t2.0\n', TEXT),
    "hdf5-list": (hdf5.read_hdf5_list, b'a.h5\n"b c.h5" d.hdf5\n', TEXT),
    "windows": (lambda path: list(windows.read_windows(path)), RUN / "readers/windows.txt", TEXT),
    "label-map": (label_maps.read_label_map, b'item { name: "cat" label: 1 }', TEXT),
    "labels": (labels.read_labels, b"class\n0\n1\n2\n", TEXT),
    "label-table": (labels.read_labels, b'name,label\n"a",0\nb,1\n', TEXT),
    "long-cell": (labels.read_labels, b"1" * damage.LONG + b"x,label\na,0\n", TEXT),
    "labelled-images": (labels.read_labels, RUN / "readers/images.txt", TEXT),
    "npy-labels": (labels.read_labels, saved(lambda to: np.save(to, [0, 1])), [damage.in_header]),
    "npz-labels": (labels.read_labels, saved(lambda to: np.savez(to, y=[0])), [damage.in_members]),
    "hdf5-labels": (labels.read_labels, saved(save_hdf5_labels), HDF5),
}


def peak_bytes():
    unit = 1 if sys.platform == "darwin" else 1024
    return unit * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def count_failures(kind, seeds):
    """Print each case before it runs, since the alarm or a crash ends the process."""
    read, sound, changes = KINDS[kind]
    sound, path = sound.read_bytes() if isinstance(sound, Path) else sound, Path("file")
    path.write_bytes(sound)
    signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS)
    read(path)
    failures = 0
    for seed in seeds:
        random = Random(f"{kind} {seed}")
        path.write_bytes(random.choice([damage.in_bytes, *changes])(random, sound))
        print(kind, seed, flush=True)
        before = peak_bytes()
        signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS)
        try:
            with contextlib.suppress(MinicaffeError):
                read(path)
            assert peak_bytes() - before < MOST_GROWTH
        except Exception:
            failures += 1
            print(f"{kind} {seed}: {traceback.format_exc(-3)}", file=sys.stderr)
    return failures


def test_damaged_files_load_or_raise_our_error():
    command = [sys.executable, "-m", "tests.formats.test_damage", "0", str(SEEDS)]
    child = subprocess.run(command, cwd=TESTS.parent, capture_output=True, text=True, timeout=600)
    cases = child.stdout.splitlines()
    assert child.returncode == 0, f"the last case was {cases[-1:]}\n{child.stderr[-4000:]}"
    assert len(cases) == SEEDS * len(KINDS)


if __name__ == "__main__":
    first, stop, *kinds = sys.argv[1:]
    logging.disable()
    if sys.platform == "linux":  # so that a failure leaves the machine usable
        room = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize() + 2**31
        resource.setrlimit(resource.RLIMIT_AS, (room, room))
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        count = sum(count_failures(kind, range(int(first), int(stop))) for kind in kinds or KINDS)
    sys.exit(bool(count))
