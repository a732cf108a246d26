"""The conformance cases: small nets and solvers, with the values that BVLC Caffe 1.0 gave.

cases/GROUP.txt holds a group's prototxts, each under a line "== NAME". Lines "#: STEP {options}"
say what to do with one; the steps are the methods of tests/support/player.py. A case with no steps
takes USUAL_STEPS. cases/GROUP.npz holds the arrays that the steps are given and must observe.

Caffe's Python imports this file too, so it keeps to Python 3.6 and NumPy.
"""

import collections
import functools
import json
import re
from pathlib import Path

import numpy as np

CASES = Path(__file__).resolve().parent / "cases"
FIXTURES = CASES.with_name("fixtures")  # cases run beside a copy: opening a database writes to it
GROUPS = sorted(path.stem for path in CASES.glob("*.txt"))

# The first "set" leaves 7s in the inputs' diffs, to show that backward overwrites them.
USUAL_STEPS = [
    ("net", {"phase": "TRAIN"}),
    ("set", {}),
    ("forward", {}),
    ("check", {"kinds": ["data"]}),
    ("set", {}),
    ("backward", {}),
    ("check", {"kinds": ["diff", "param_diff"]}),
]

Case = collections.namedtuple("Case", "group name text steps")


def read_cases(group):
    parts = re.split(r"(?m)^== (\S+)\n", (CASES / f"{group}.txt").read_text(encoding="utf-8"))
    for name, text in zip(parts[1::2], parts[2::2]):
        lines = re.findall(r"(?m)^#: (\w+)(.*)", text)
        steps = [(step, json.loads(options or "{}")) for step, options in lines]
        yield Case(group, name, text, steps or USUAL_STEPS)


@functools.lru_cache(maxsize=None)  # noqa: UP033 (Python 3.6)
def read_values(group):
    """Return {case: {"in/KEY" or "out/KEY": an array or a list of strings}}."""
    with np.load(str(CASES / f"{group}.npz")) as archive:
        index, numbers = json.loads(archive["index"].item().decode()), archive["numbers"]

    def value(entry):
        if isinstance(entry, list):
            return entry
        return numbers[entry["start"] :][: int(np.prod(entry["shape"]))].reshape(entry["shape"])

    return {name: {key: value(entry) for key, entry in index[name].items()} for name in index}


def write_values(group, values):
    """Store all arrays end to end, as thousands of tiny members would treble the file's size."""
    numbers = []

    def entry(value):
        if isinstance(value, list):
            return value
        assert value.dtype == np.float32 and np.isfinite(value).all()
        numbers.extend(value.flat)
        return {"start": len(numbers) - value.size, "shape": value.shape}

    index = {name: {key: entry(value) for key, value in values[name].items()} for name in values}
    arrays = {"index": np.array(json.dumps(index).encode()), "numbers": np.float32(numbers)}
    np.savez_compressed(str(CASES / f"{group}.npz"), **arrays)
