from pathlib import Path

import numpy as np
import pytest

import minicaffe
from minicaffe.errors import DefinitionError
from minicaffe.formats.solver_state import Plateau, read_state
from tests.support.nets import input_layer, layer
from tests.support.training import weights_in, write_job

pytestmark = pytest.mark.usefixtures("here")
PLATEAU = {"lr_policy": '"plateau"', "gamma": 0.5, "plateau_winsize": "[2, 3]"}
GIVEN_LOSS = input_layer("x", [1]) + layer("AbsVal", "x", "loss", "loss_weight: 1")


def by_step(solver):
    solver.step(1)


def by_hand(solver):
    solver.net.forward()
    solver.apply_update()


def rates_for(losses, advance=by_step, **fields):
    solver, rates = minicaffe.get_solver(write_job(GIVEN_LOSS, base_lr=4, **PLATEAU, **fields)), []
    for loss in losses:
        solver.net.blobs["x"].data[...] = loss
        advance(solver)
        rates.append(solver.lr)
    return rates


@pytest.mark.parametrize("advance", [by_step, by_hand])
def test_the_rate_drops_when_a_window_passes_without_a_new_minimum(advance, log):
    log.set_level("INFO", "minicaffe")
    losses = [5, 6, 4, 4, 4, 9, 3, 3, 3, 3, 3, 3, 3, 3]
    assert rates_for(losses, advance) == [4] * 4 + [2] * 5 + [1] * 5
    assert "Plateau Status: Iteration 9, step = 2" in log.messages
    assert "no effect" not in log.text


def test_it_follows_the_smoothed_loss():
    losses = [9, 1, 3, 3, 3]
    assert rates_for(losses) == [4, 4, 4, 2, 2]
    assert rates_for(losses, average_loss=2) == [4, 4, 4, 4, 2]


@pytest.mark.parametrize(("form", "suffix"), [("BINARYPROTO", ""), ("HDF5", ".h5")])
def test_resuming_is_exact(form, suffix):
    fields = PLATEAU | {"plateau_winsize": "[1, 2, 2, 2]", "average_loss": 4, "max_iter": 24}
    job = write_job(snapshot=3, snapshot_format=form, **fields)
    minicaffe.get_solver(job).solve()
    last = f"run_iter_24.solverstate{suffix}"
    unbroken, weights = read_state(last), weights_in(f"run_iter_24.caffemodel{suffix}")
    assert unbroken.current_step >= 2
    assert (len(unbroken.plateau.losses), unbroken.plateau.minimum_loss < 2) == (4, True)
    for start in (21, 9, 3):
        minicaffe.get_solver(job).solve(f"run_iter_{start}.solverstate{suffix}")
        assert read_state(last).plateau == unbroken.plateau
        assert np.array_equal(weights_in(f"run_iter_24.caffemodel{suffix}"), weights)


@pytest.mark.parametrize("suffix", ["", ".h5"])
def test_a_stored_state_opens_whole(suffix):
    state = read_state(Path(__file__).parent / f"stored/plateau/run_iter_5.solverstate{suffix}")
    assert (state.current_step, state.plateau) == (1, Plateau(2, 4, [3, 4]))


def test_a_negative_window_is_refused():
    with pytest.raises(DefinitionError, match="plateau_winsize"):
        minicaffe.get_solver(write_job(**PLATEAU | {"plateau_winsize": -1}))
