"""Compares random nets with real Caffe, blob by blob and gradient by gradient, on both families.

CAFFE_PYTHON names a Python that has pycaffe. The folders of the nets that differ are kept.
"""

import argparse
import collections
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import minicaffe
from minicaffe.device import choice, current
from minicaffe.glog import logger
from tests.fuzz.nets import random_case
from tests.fuzz.rounding import unexplained
from tests.support.devices import device_for
from tests.support.player import Player

# Of an array's largest value; rounding.py says where more is allowed. It is tight: Caffe adds up a
# loss term by term, and over thousands of terms can itself be off by more, as at seed 2325.
TOLERANCE = 1e-5


def compare(seed, folder, caffe, devices):
    """Return the outcome, and its details."""
    steps, inputs = random_case(seed, folder)
    (folder / "steps.json").write_text(json.dumps(steps))
    np.savez(folder / "inputs.npz", **inputs)
    print(folder, file=caffe.stdin, flush=True)
    if int(caffe.stdout.readline()):
        return "crashed Caffe", [
            s for s in (folder / "log").read_text().splitlines() if s[:1] == "F"
        ]
    stored = dict(np.load(folder / "expected.npz"))
    others = [dict(np.load(path)) for path in folder.glob("other-*.npz")]
    expected = {k: v if v.dtype == np.float32 else v.tolist() for k, v in stored.items()}
    for family, choice._current in devices.items():
        found = Player(minicaffe, folder / "net.prototxt").play(steps, inputs)
        if lines := unexplained(found, expected, others, TOLERANCE):
            return "differed", [f"{family} kernels", *lines[:3]]
    return "agreed", []


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nets", type=int, default=2000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    flags = parser.parse_args()
    if not os.environ.get("CAFFE_PYTHON"):
        return "Set CAFFE_PYTHON to a Python that has BVLC Caffe's pycaffe."
    logger.setLevel("ERROR")
    devices = {"usual": current(), "gpu": device_for("gpu")}
    command = [os.environ["CAFFE_PYTHON"], "-B", "-m", "tests.fuzz.in_caffe"]
    environment = {**os.environ, "GLOG_minloglevel": "2", "MKL_NUM_THREADS": "1"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    outcomes = collections.Counter()
    with subprocess.Popen(command, env=environment, **pipes) as caffe:
        for seed in range(flags.first, flags.first + flags.nets):
            folder = Path(tempfile.mkdtemp(prefix=f"fuzz{seed}-"))
            outcome, details = compare(seed, folder, caffe, devices)
            outcomes[outcome] += 1
            if outcome == "agreed":
                shutil.rmtree(folder)
            else:
                print(f"{folder} {outcome}:", *details, sep="\n    ", flush=True)
    print(", ".join(f"{count} {outcome}" for outcome, count in outcomes.items()))
    return int("differed" in outcomes)


if __name__ == "__main__":
    sys.exit(main())
