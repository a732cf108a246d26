"""Records the expected values again from real Caffe: python -m tests.conformance.record [GROUP...]

CAFFE_PYTHON names a Python that has pycaffe. The stored inputs stay. A new case gets random ones:
values before a forward pass, and gradients for the outputs after it.
"""

import gc
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from tests.conformance import store
from tests.support.player import Player, under


def draw_inputs(player, case):
    """Play a new case, and make up an array for all that each "set" step can set."""
    random, inputs, previous = np.random.RandomState(0), {}, None
    for number, (step, options) in enumerate(case.steps, 1):
        arrays = {}
        if step == "set" and previous == "forward":
            keys = [f"diff/{name}" for name in player.net.outputs]
        else:
            keys = [f"data/{name}" for name in player.net.inputs] if step == "set" else []
            keys += player.keys("param") if step == "set" else []
        for key in keys:
            shape = player.array(key).shape
            values = random.randint(2, size=shape) if "label" in key else random.normal(size=shape)
            arrays[key] = inputs[f"{number}/{key}"] = np.array(values, np.float32)
        player.take_step(step, options, arrays)
        previous = previous if step == "check" else step
    return inputs


def record(caffe, group):
    stored = store.read_values(group) if (store.CASES / f"{group}.npz").exists() else {}
    values = {}
    for case in store.read_cases(group):
        path = Path("case.prototxt")
        path.write_text(case.text, encoding="utf-8")
        if case.name in stored:
            inputs = under("in/", stored[case.name])
        else:
            inputs = draw_inputs(Player(caffe, path), case)
        observed = Player(caffe, path).play(case.steps, inputs)
        values[case.name] = {f"in/{key}": value for key, value in inputs.items()}
        values[case.name].update((f"out/{key}", value) for key, value in observed.items())
        gc.collect()  # closes this case's databases before the next one opens them
    store.write_values(group, values)
    print(f"{group}: recorded {len(values)} cases")


def main(arguments):
    if arguments[:1] == ["--in-caffe"]:
        import caffe

        for group in arguments[1:] or store.GROUPS:
            record(caffe, group)
        return 0
    if not os.environ.get("CAFFE_PYTHON"):
        return "Set CAFFE_PYTHON to a Python that has BVLC Caffe's pycaffe."
    with tempfile.TemporaryDirectory() as folder:
        fixtures = shutil.copytree(store.FIXTURES, Path(folder, "fixtures"))
        paths = [str(store.CASES.parents[2]), str(fixtures), os.environ.get("PYTHONPATH", "")]
        environment = dict(os.environ, PYTHONPATH=os.pathsep.join(paths), GLOG_minloglevel="2")
        command = [os.environ["CAFFE_PYTHON"], "-B", "-m", __spec__.name, "--in-caffe", *arguments]
        return subprocess.call(command, cwd=folder, env=environment)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
