"""Plays the cases whose folders are named on standard input. Caffe's Python 3.6 runs this."""

import json
import os
import sys
from pathlib import Path

import caffe
import numpy as np

from tests.support.player import Player


def play(folder):
    steps = json.loads((folder / "steps.json").read_text())
    for inputs in folder.glob("inputs*.npz"):
        observed = Player(caffe, folder / "net.prototxt").play(steps, dict(np.load(inputs)))
        np.savez(str(inputs).replace("inputs", "observed"), **observed)


for line in sys.stdin:
    if os.fork() == 0:  # Caffe aborts on what it refuses
        case = Path(line.strip())
        os.dup2(os.open(str(case / "log"), os.O_WRONLY | os.O_CREAT), 2)
        play(case)
        os._exit(0)
    print(os.wait()[1], flush=True)
