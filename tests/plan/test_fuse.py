"""Which layers run as one step, and which of their values are stored."""

import pytest

from minicaffe.plan.fuse import fuse
from minicaffe.plan.steps import Fate, Step
from minicaffe.plan.traits import Layout, Role
from tests.support.sketch import Sketch

AFFINE, SUM, ACTIVATION = Role.AFFINE, Role.SUM, Role.ACTIVATION


@pytest.fixture
def s():
    return Sketch()


def joined(s):
    steps = fuse(s.layers, s.values)
    return [(step.prologue.layers if step.prologue else ()) + step.layers for step in steps]


def test_a_whole_epilogue_is_one_step(s):
    scaled = s.stage(AFFINE, s.stage(AFFINE, s.producer(s.x)))
    y = s.stage(ACTIVATION, s.stage(SUM, s.x, scaled))
    whole = Step((0, 1, 2, 3, 4), Role.PRODUCER, Layout.PIXELS, (s.x,), (y,), residual=s.x)
    assert fuse(s.layers, s.values) == [whole]


@pytest.mark.parametrize("first", [AFFINE, SUM, ACTIVATION])
@pytest.mark.parametrize("second", [AFFINE, SUM, ACTIVATION])
def test_stages_join_only_in_the_epilogues_order(s, first, second):
    y = s.plain(s.x)
    for role in (first, second):
        y = s.stage(role, y, *[s.x] * (role is SUM))
    joins = first is AFFINE or (first, second) == (SUM, ACTIVATION)
    assert joined(s) == ([(0,), (1, 2)] if joins else [(0,), (1,), (2,)])


@pytest.mark.parametrize("why", ["visible", "read again", "saved"])
def test_values_that_somebody_needs_are_stored_on_the_way(s, why):
    raw = s.producer(s.x)
    scaled = s.stage(AFFINE, raw)
    y = s.stage(ACTIVATION, scaled)
    for use in (raw, scaled):
        change = {"visible": {"fate": Fate.VISIBLE}, "saved": {"saved": 9}}.get(why, {})
        s.values[use.value] = s.values[use.value]._replace(**change)
        if why == "read again":
            s.plain(use)
    step = Step((0, 1, 2), Role.PRODUCER, Layout.PIXELS, (s.x,), (y,), scaled=scaled, raw=raw)
    assert fuse(s.layers, s.values)[0] == step


def test_a_needed_value_that_no_epilogue_stores_ends_the_step(s):
    normal = s.stage(AFFINE, s.producer(s.x), fate=Fate.VISIBLE)
    s.stage(ACTIVATION, s.stage(SUM, s.stage(AFFINE, normal), s.x, fate=Fate.VISIBLE))
    assert joined(s) == [(0, 1), (2, 3), (4,)]


def test_a_stage_joins_only_the_layer_that_makes_its_bottom(s):
    s.producer(s.x)
    s.stage(ACTIVATION, s.x)
    assert joined(s) == [(0,), (1,)]


@pytest.mark.parametrize("residual", ["itself", "overwritten", "made in the step"])
def test_a_sum_stays_apart_if_its_residual_is_not_safe(s, residual):
    raw = s.producer(s.x)
    y = s.stage(AFFINE, raw)
    other = {"itself": y, "overwritten": s.x, "made in the step": raw}[residual]
    s.stage(SUM, other, y, home=0 if residual == "overwritten" else None)
    assert joined(s) == [(0, 1), (2,)]


@pytest.mark.parametrize("fate", [Fate.HIDDEN, Fate.VISIBLE])
def test_a_prologue_stores_its_top_only_if_it_is_needed(s, fate):
    between = s.stage(ACTIVATION, s.stage(AFFINE, s.x), fate=fate)
    s.producer(between, takes_prologue=True)
    (step,) = fuse(s.layers, s.values)
    assert (step.prologue.layers, step.layers) == ((0, 1), (2,))
    assert step.prologue.tops == (between if fate is Fate.VISIBLE else None,)


@pytest.mark.parametrize("why", ["takes none", "dense", "has a residual", "top", "scaled"])
def test_what_is_no_prologue(s, why):
    scaled = s.stage(SUM, s.x, s.x) if why == "has a residual" else s.stage(AFFINE, s.x)
    top = s.stage(ACTIVATION, scaled)
    layout = Layout.DENSE if why == "dense" else Layout.PIXELS
    y = s.producer(top, layout=layout, takes_prologue=why != "takes none")
    s.stage(SUM, y, {"top": top, "scaled": scaled}.get(why, s.x))
    assert joined(s) == [(0, 1), (2, 3)]


def test_a_step_that_has_a_prologue_is_not_one(s):
    both = s.producer(s.stage(AFFINE, s.x), is_prologue=True, takes_prologue=True)
    s.producer(both, takes_prologue=True)
    assert joined(s) == [(0, 1), (2,)]
