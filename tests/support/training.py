"""A small training job on an LMDB, with crops, mirrors and Dropout, and ways to run it."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from minicaffe.data.databases import write_database
from minicaffe.formats.weights import read_weights

COMMAND = [sys.executable, "-m", "minicaffe"]
LOGGING = {**os.environ, "GLOG_minloglevel": "0"}
DATA = """
layer { name: "data" type: "Data" top: "data" top: "label"
        transform_param { scale: 0.004 crop_size: 6 mirror: true }
        data_param { source: "db" backend: LMDB batch_size: 8 } }"""
BODY = """
layer { name: "conv" type: "Convolution" bottom: "data" top: "conv"
        convolution_param { num_output: 4 kernel_size: 3 weight_filler { type: "xavier" } } }
layer { name: "relu" type: "ReLU" bottom: "conv" top: "conv" }
layer { name: "drop" type: "Dropout" bottom: "conv" top: "conv" }
layer { name: "fc" type: "InnerProduct" bottom: "conv" top: "fc"
        inner_product_param { num_output: 3 weight_filler { type: "xavier" } } }
layer { name: "loss" type: "SoftmaxWithLoss" bottom: "fc" bottom: "label" top: "loss" }
layer { name: "accuracy" type: "Accuracy" bottom: "fc" bottom: "label" top: "accuracy"
        include { phase: TEST } }
"""
SOLVER = {
    "net": '"net.prototxt"',
    "base_lr": 0.05,
    "lr_policy": '"fixed"',
    "momentum": 0.9,
    "random_seed": 3,
    "max_iter": 10,
    "snapshot_prefix": '"run"',
}


def samples(count=50):
    """Images of 3 x 8 x 8, whose label is their brightest channel."""
    random = np.random.default_rng(0)
    labels = random.integers(3, size=count)
    images = random.integers(128, size=(count, 3, 8, 8)) + 127 * np.eye(3)[labels, :, None, None]
    return images.astype(np.uint8), labels


def write_job(layers=DATA + BODY, **fields):
    """Write the files into the working folder. `fields` change the solver's; None drops one."""
    if not Path("db").exists():
        write_database("db", *samples(), "lmdb")
    Path("net.prototxt").write_text(layers)
    lines = [f"{key}: {value}\n" for key, value in (SOLVER | fields).items() if value is not None]
    Path("solver.prototxt").write_text("".join(lines))
    return "solver.prototxt"


def weights_in(path):
    return np.concatenate(
        [blob.values.ravel() for _, blobs in read_weights(path) for blob in blobs]
    )


def heed_signals():
    """Tests that run under nohup, or in a script's background, inherit these as ignored."""
    for number in (signal.SIGHUP, signal.SIGINT):
        signal.signal(number, signal.SIG_DFL)


def start(*command):
    """Start a job that logs to the file "log", and return once it has made an update."""
    with Path("log").open("w") as log:
        streams = {"stdin": subprocess.DEVNULL, "stderr": log}
        job = subprocess.Popen(command, env=LOGGING, preexec_fn=heed_signals, **streams)
    wait_for(job, lambda: Path("log").read_text().count("lr = ") > 1)
    return job


def wait_for(job, condition):
    deadline = time.monotonic() + 120
    while not condition():
        if job.poll() is not None or time.monotonic() > deadline:
            job.kill()
            raise AssertionError(Path("log").read_text()[-2000:])
        time.sleep(0.01)
