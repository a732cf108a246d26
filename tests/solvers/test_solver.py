import re
from pathlib import Path

import numpy as np
import pytest

import minicaffe
from minicaffe.device import choice, current
from minicaffe.errors import DataError, DefinitionError, FileError, TrainingError
from tests.support.devices import device_for
from tests.support.nets import assert_close
from tests.support.training import BODY, DATA, weights_in, write_job

pytestmark = pytest.mark.usefixtures("here")


def solver_for(*net, **fields):
    return minicaffe.get_solver(write_job(*net, **fields))


def test_it_learns_and_logs_caffes_lines(log):
    log.set_level("INFO", "minicaffe")
    solver = solver_for(max_iter=100, display=50, test_interval=100, test_iter=5)
    solver.solve()
    assert solver.test_nets[0].blobs["accuracy"].data == 1
    for line in (
        r"Solving ",
        r"Learning Rate Policy: fixed",
        r"Iteration 0, Testing net \(#0\)",
        r"    Test net output #1: loss = \S+ \(\* 1 = \S+ loss\)",
        r"Iteration 50 \(\S+ iter/s, \S+s/50 iters\), loss = \S+",
        r"    Train net output #0: loss = \S+ \(\* 1 = \S+ loss\)",
        r"Iteration 50, lr = 0.05",
        r"Snapshotting to binary proto file run_iter_100.caffemodel",
        r"Snapshotting solver state to binary proto file run_iter_100.solverstate",
        r"Iteration 100, loss = \S+",
        r"Optimization Done.",
    ):
        assert any(re.fullmatch(line, message) for message in log.messages), line


def test_step_passes_max_iter_and_leaves_the_update_in_the_diff():
    solver = solver_for()
    assert solver.step(11) is None
    weights = solver.net.params["fc"][0]
    before = weights.data.copy()
    solver.step(1)
    assert_close(weights.diff, before - weights.data)
    assert (solver.iter, list(Path().glob("run*"))) == (12, [])


def test_an_update_by_hand_obeys_a_changed_rate():
    solver = solver_for(momentum=0)
    solver.param.base_lr = 0.25
    bias = solver.net.params["fc"][1]
    bias.diff[...] = 2
    solver.apply_update()
    assert (solver.lr, solver.iter, bias.data.tolist()) == (0.25, 1, [-0.5] * 3)


def test_callbacks_come_before_the_pass_and_before_the_update():
    solver, calls = solver_for(), []

    def drop_gradients():
        calls.append("ready")
        solver.net.clear_param_diffs()

    solver.add_callback(lambda: calls.append("start"), drop_gradients)
    solver.step(2)
    assert calls == ["start", "ready"] * 2
    assert not solver.net.params["fc"][1].data.any()


@pytest.mark.parametrize(
    ("kind", "fields"),
    [
        ("SGD", {"type": '"Adam"'}),
        ("SGD", {"solver_type": "ADAM"}),
        ("Adam", {}),
        ("", {"type": '"Adam"'}),
    ],
)
def test_the_stated_type_wins_over_sgd(kind, fields):
    expected = minicaffe.get_solver(write_job(type='"Adam"'))
    solver = getattr(minicaffe, f"{kind}Solver")(write_job(**fields))
    for each in (expected, solver):
        each.step(3)
    assert solver.type == solver.param.type == "Adam"
    np.testing.assert_equal(solver.net.params["fc"][0].data, expected.net.params["fc"][0].data)


@pytest.mark.parametrize("fields", [{"type": '"Adam"'}, {"solver_type": "ADAM"}, {"type": '"SGD"'}])
def test_other_types_that_disagree_are_refused(fields):
    with pytest.raises(DefinitionError, match=r"type (Adam|SGD), but .* NesterovSolver"):
        minicaffe.NesterovSolver(write_job(**fields))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"lr_policy": '"step"'}, "stepsize"),
        ({"lr_policy": '"fixd"'}, 'Did you mean "fixed"'),
        ({"type": '"Adm"'}, 'Did you mean "Adam"'),
        ({"type": '"AdaGrad"'}, "momentum"),
        ({"iter_size": 0}, "iter_size"),
        ({"net": None}, "net"),
    ],
)
def test_a_wrong_option_is_named(fields, message):
    with pytest.raises(DefinitionError, match=f"solver.prototxt.*{message}"):
        solver_for(**fields)


def test_the_snapshot_folder_is_checked_before_training():
    solver = solver_for(snapshot_prefix='"absent/run"')
    with pytest.raises(FileError, match="absent"):
        solver.solve()
    assert solver.iter == 0


def test_a_loss_that_is_not_finite_stops_and_spares_the_snapshot():
    solver = solver_for(snapshot=2)
    solver.step(2)
    good = weights_in("run_iter_2.caffemodel")
    solver.net.params["conv"][0].data[...] = np.inf
    with pytest.raises(TrainingError, match=r'(?s)iteration 2.*"conv"'):
        solver.step(2)
    assert not Path("run_iter_4.caffemodel").exists()
    assert np.array_equal(weights_in("run_iter_2.caffemodel"), good)


def test_weights_that_are_not_finite_are_never_written():
    solver = solver_for()
    solver.net.params["fc"][1].data[0] = np.nan
    with pytest.raises(TrainingError, match=r'no snapshot was written.*"fc"'):
        solver.snapshot()
    assert not list(Path().glob("run*"))


def test_a_bad_label_changes_no_weight():
    solver = solver_for(DATA + BODY.replace("num_output: 3", "num_output: 2"))
    before = solver.net.params["conv"][0].data.copy()
    with pytest.raises(DataError, match="label"):
        solver.step(3)
    assert np.array_equal(solver.net.params["conv"][0].data, before)


def test_a_step_moves_only_the_batch_and_never_drains_the_queue(monkeypatch):
    monkeypatch.setattr(choice, "_current", device_for("gpu"))
    solver = solver_for()
    solver.step(2)

    def counts_for(steps):
        before = current().counts.copy()
        solver.step(steps)
        return current().counts - before

    extra = counts_for(30) - counts_for(10)
    del extra["launches"], extra["replayed"], extra["flushes"]
    batch = 4 * 8 * (3 * 6 * 6 + 1)
    loss = {"checkpoints": 20, "downloads": 20, "downloaded_bytes": 20 * 16}  # and the fault record
    assert extra == {"uploads": 20 * 2, "uploaded_bytes": 20 * batch, **loss}
