import numpy as np
import pytest

import minicaffe
from minicaffe.errors import DefinitionError
from minicaffe.solvers.average_precision import Tally
from tests.support.nets import input_layer
from tests.support.training import write_job

HIT, MISS, NEITHER = (1, 0), (0, 1), (0, 0)


def table(counts, *detections):
    rows = [[-1, number, count, -1, -1] for number, count in counts.items()]
    rows += [[0, number, score, *verdict] for number, score, verdict in detections]
    return np.array(rows, np.float32)[None, None]


# By score, class 1 goes hit, miss, miss, hit, hit, with 4 boxes. Class 2 has no box, and 3 no hit.
BATCHES = [
    table({1: 1, 2: 0, 3: 1}, (1, 0.8, MISS), (1, 0.5, HIT), (2, 0.9, MISS), (3, 0.9, NEITHER)),
    table({1: 3, 2: 0, 3: 0}, (1, 0.9, HIT), (1, 0.7, MISS), (1, 0.6, HIT), (1, 0.95, NEITHER)),
]
FIRST_CLASS = {
    "Integral": (1 + 2 / 4 + 3 / 5) / 4,
    "MaxIntegral": (1 + 3 / 5 + 3 / 5) / 4,
    "11point": (3 + 5 * 3 / 5) / 11,
}


def tally(version, *tables):
    found = Tally("table", version)
    for one in tables:
        found.add(one)
    return found


@pytest.mark.parametrize("version", FIRST_CLASS)
def test_each_version_over_two_batches(version):
    found = tally(version, *BATCHES)
    assert found.by_class() == {1: pytest.approx(FIRST_CLASS[version]), 2: 0}
    assert found.mean() == pytest.approx(FIRST_CLASS[version] / 3)


@pytest.mark.parametrize(("hits", "levels"), [(6, 7), (7, 7), (8, 9), (9, 9), (10, 11)])
def test_as_in_ssd_two_recalls_fall_short_of_their_levels(hits, levels):
    assert tally("11point", table({1: 10}, *[(1, 0.5, HIT)] * hits)).mean() == levels / 11


def test_equal_scores_keep_their_order():
    tables = [table({1: 1}, (1, 0.5, verdict)) for verdict in (MISS, HIT)]
    assert (tally("Integral", *tables).mean(), tally("Integral", *tables[::-1]).mean()) == (
        0.25,
        0.5,
    )


def solver_of_table(shape, **fields):
    nets = {
        "net": None,
        "train_net_param": f"{{ {input_layer('x', [1])} }}",
        "test_net_param": f"{{ {input_layer('found', shape)} }}",
    }
    fields = {"test_iter": 1, "test_interval": 1, "eval_type": '"detection"'} | nets | fields
    return minicaffe.get_solver(write_job(**fields))


@pytest.mark.parametrize(
    ("given", "lines"),
    [
        (BATCHES[0], ["class1: 0.5", "class2: 0", "    Test net output #0: found = 0.166667"]),
        (table({1: 2}), ["    Test net output #0: found = 0"]),
    ],
)
def test_the_solver_logs_the_classes_and_the_mean(given, lines, here, log):
    log.set_level("INFO", "minicaffe")
    solver = solver_of_table(given.shape, show_per_class_result="true")
    solver.test_nets[0].blobs["found"].data[...] = given
    solver.step(1)
    assert log.messages[log.messages.index("Iteration 0, Testing net (#0)") + 1 :] == lines


def test_mistakes_are_refused_before_training(here):
    with pytest.raises(DefinitionError, match='"found" is 1 x 7'):
        solver_of_table((1, 7))
    with pytest.raises(DefinitionError, match=r'no eval_type "Detection".*"detection"'):
        solver_of_table((1, 5), eval_type='"Detection"')
    with pytest.raises(DefinitionError, match=r'no ap_version "VOC".*11point'):
        solver_of_table((1, 5), ap_version='"VOC"')
