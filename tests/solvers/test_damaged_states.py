"""Whatever a snapshot holds as a layer's state, training goes on or our error is raised."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import minicaffe
from minicaffe.errors import MinicaffeError
from minicaffe.proto.caffe_pb2 import SolverState
from tests.support import damage
from tests.support.nets import layer

MORE_LAYERS = (
    """layer { name: "lent" type: "MemoryData" top: "lent" top: "lent_labels"
               memory_data_param { batch_size: 2 channels: 1 height: 2 width: 2 } }"""
    + layer("Dropout", "lent", "dropped")
    + layer("Pooling", "lent", "drawn", "pooling_param { pool: STOCHASTIC kernel_size: 2 }")
    + layer("BatchNorm", "lent", "normalised")
    + """layer { name: "out" type: "HDF5Output" bottom: "lent" bottom: "lent_labels"
                 hdf5_output_param { file_name: "out.h5" } }"""
)


def replacements(value):
    """Yield copies of a JSON value, each with one part of it replaced."""
    yield from damage.VALUES
    if isinstance(value, list):
        for at, part in enumerate(value):
            yield from ([*value[:at], new, *value[at + 1 :]] for new in replacements(part))
    elif isinstance(value, dict):
        for key, part in value.items():
            yield from ({**value, key: new} for new in replacements(part))


@pytest.fixture
def solver(here, monkeypatch):
    shutil.copytree(Path(__file__).parent / "stored", here, dirs_exist_ok=True)
    monkeypatch.chdir("readers")
    with Path("v2.prototxt").open("a") as net:
        net.write(MORE_LAYERS)
    solver = minicaffe.get_solver("v2_solver.prototxt")
    solver.net.set_input_arrays(np.ones((4, 1, 2, 2), np.float32), np.ones(4, np.float32))
    solver.step(1)
    return solver


def test_any_value_in_any_place_of_a_layers_state(solver):
    solver.snapshot()
    state = SolverState.FromString(Path("v2_iter_1.solverstate").read_bytes())
    state.ClearField("learned_net")
    (stored,) = json.loads(state.minicaffe_state)["train"]
    nodes = {node.layer.name: node for node in solver.net.engine.nodes}
    failures = []
    for name, kind, sound in stored:
        for wrong in replacements(sound):
            state.minicaffe_state = json.dumps({"train": [[[name, kind, wrong]]], "test": []})
            Path("damaged").write_bytes(state.SerializeToString())
            try:
                solver.restore("damaged")
                nodes[name].forward()
            except MinicaffeError:
                pass
            except Exception as error:
                failures.append((kind, str(wrong)[:90], repr(error)[:90]))
    assert not failures
