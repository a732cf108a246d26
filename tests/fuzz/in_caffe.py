"""Plays the cases whose folders are named on standard input. Caffe's Python 3.6 runs this."""

import json
import os
import sys
from pathlib import Path

import caffe
import numpy as np

from tests.fuzz.rounding import NUDGES, WAYS, nudged, rounded_otherwise
from tests.support.player import Player


class RoundsOtherwise(Player):
    """Runs the layers singly, and moves the last bit of all that is set or computed.

    Nudged inputs do not reach what is rounded after a layer that squashes or ignores them. Without
    this, even the exact result would there count as a difference from Caffe.
    """

    def __init__(self, caffe, prototxt, way):
        super().__init__(caffe, prototxt)
        self.way = way

    def round_again(self, keys):
        for array in map(self.array, keys):
            array[...] = rounded_otherwise(array, self.way)

    def do_set(self, arrays):
        super().do_set(arrays)
        self.round_again(arrays)

    def do_forward(self, arrays):
        for layer, tops in self.net.top_names.items():
            self.net.forward(start=layer, end=layer)
            self.round_again(f"data/{name}" for name in tops)

    def do_backward(self, arrays):
        for layer, bottoms in reversed(self.net.bottom_names.items()):
            self.net.backward(start=layer, end=layer)
            self.round_again(f"diff/{name}" for name in bottoms)


def play(folder):
    """Save Caffe's results, and those that show what rounding can do to them."""
    steps = json.loads((folder / "steps.json").read_text())
    prototxt, inputs = folder / "net.prototxt", dict(np.load(str(folder / "inputs.npz")))

    def save(name, player, arrays):
        np.savez(str(folder / name), **player.play(steps, arrays))

    save("expected", Player(caffe, prototxt), inputs)
    for seed in range(1, NUDGES + 1):
        random = np.random.default_rng(seed)
        arrays = {key: nudged(array, random) for key, array in inputs.items()}
        save(f"other-inputs{seed}", Player(caffe, prototxt), arrays)
    for way in range(WAYS):
        save(f"other-rounding{way}", RoundsOtherwise(caffe, prototxt, way), inputs)


for line in sys.stdin:
    if os.fork() == 0:  # Caffe aborts on what it refuses
        case = Path(line.strip())
        os.dup2(os.open(str(case / "log"), os.O_WRONLY | os.O_CREAT), 2)
        play(case)
        os._exit(0)
    print(os.wait()[1], flush=True)
