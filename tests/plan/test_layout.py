"""Where values lie, which copies follow from that, and how they take turns in memory."""

import pytest

from minicaffe.plan.fuse import fuse
from minicaffe.plan.layout import at_home, lay_out
from minicaffe.plan.memory import Slots, assign_slots
from minicaffe.plan.steps import Fate, Place, Use
from minicaffe.plan.traits import Layout, Part, Role
from tests.support.sketch import SHAPE, Sketch

WANTED, VISIBLE = Fate.WANTED, Fate.VISIBLE
DENSE, PIXELS = (120, 15, 5, 1), (120, 1, 40, 8)  # the strides of SHAPE


@pytest.fixture
def s():
    return Sketch()


def laid_out(s):
    return lay_out(fuse(s.layers, s.values), s.values, s.homes)


def moves(s):
    """Return each step's layer, or "copy", and memory, strides and offset of its first operands."""
    return [
        ("copy" if step.is_copy else step.layers[0], where(step.bottoms[0]), where(step.tops[0]))
        for step in laid_out(s)[0]
    ]


def where(place):
    return place.memory, place.strides, place.offset


def test_values_stay_channels_last_between_layers_that_like_it(s):
    y = s.plain(s.producer(s.x), layout=Layout.EITHER)
    s.producer(y, WANTED)
    assert moves(s) == [
        ("copy", (0, DENSE, 0), (4, PIXELS, 0)),
        (0, (4, PIXELS, 0), (5, PIXELS, 0)),
        (1, (5, PIXELS, 0), (6, PIXELS, 0)),
        (2, (6, PIXELS, 0), (7, PIXELS, 0)),
        ("copy", (7, PIXELS, 0), (3, DENSE, 0)),
    ]


def test_one_copy_serves_all_readers(s):
    y = s.producer(s.x, layout=Layout.INTO_PIXELS)
    s.plain(y, WANTED), s.plain(y, WANTED)
    assert moves(s) == [
        (0, (0, DENSE, 0), (4, PIXELS, 0)),
        ("copy", (4, PIXELS, 0), (5, DENSE, 0)),
        (1, (5, DENSE, 0), (2, DENSE, 0)),
        (2, (5, DENSE, 0), (3, DENSE, 0)),
    ]


def test_a_visible_value_is_owed_to_its_blob_unless_it_gets_there_anyway(s):
    first = s.producer(s.x, VISIBLE, Layout.INTO_PIXELS)
    s.plain(s.producer(first, VISIBLE), VISIBLE)
    assert laid_out(s)[1] == {1: Place(4, SHAPE, PIXELS)}


def test_a_visible_part_of_a_blob_that_a_script_may_write_is_copied_at_once(s):
    s.pick(s.x, Part((0, 2)), (2, 6, 3, 5), VISIBLE)
    assert moves(s) == [("copy", (0, DENSE, 30), (1, (90, 15, 5, 1), 0))]
    assert laid_out(s)[1] == {}


def test_the_bottoms_of_nested_concats_are_made_where_they_end_up(s):
    a, b, c = (s.producer(s.x, layout=Layout.INTO_PIXELS) for _ in range(3))
    s.producer(s.concat(a, s.concat(b, c)), shape=SHAPE)
    wide = (360, 1, 120, 24)
    assert moves(s) == [
        *((layer, (0, DENSE, 0), (7, wide, 8 * layer)) for layer in range(3)),
        (5, (7, wide, 0), (8, PIXELS, 0)),
    ]


def test_a_value_that_is_joined_twice_is_copied_once(s):
    y = s.plain(s.x, layout=Layout.ANY)
    s.concat(y, y, WANTED)
    wide = (240, 15, 5, 1)
    assert moves(s) == [(0, (0, DENSE, 0), (2, wide, 0)), ("copy", (2, wide, 0), (2, wide, 120))]


def test_a_slice_is_a_view(s):
    y = s.producer(s.x, layout=Layout.INTO_PIXELS)
    s.producer(s.pick(y, Part((0, 3)), (2, 5, 3, 5)))
    assert moves(s)[1:] == [(2, (4, PIXELS, 3), (5, (75, 1, 25, 5), 0))]


def test_a_detectors_permute_and_flatten_are_free(s):
    y = s.producer(s.x, layout=Layout.INTO_PIXELS)
    permuted = s.pick(y, Part((), (0, 2, 3, 1)), (2, 3, 5, 8))
    flat = Use(permuted.value, (2, 120))
    s.plain(flat, WANTED)
    assert moves(s) == [(0, (0, DENSE, 0), (4, PIXELS, 0)), (2, (4, (120, 1), 0), (3, (120, 1), 0))]


def test_a_wanted_permutation_is_made_at_home(s):
    y = s.producer(s.x, layout=Layout.INTO_PIXELS)
    s.pick(y, Part((), (0, 2, 3, 1)), (2, 3, 5, 8), WANTED)
    assert moves(s) == [(0, (0, DENSE, 0), (2, PIXELS, 0))]


def test_a_layer_that_is_not_ours_gets_the_nets_own_blobs(s):
    s.plain(s.plain(s.x), layout=Layout.OWN)
    assert moves(s)[-1] == (1, (1, DENSE, 0), (2, DENSE, 0))


def test_for_a_backward_pass_values_stay_at_home_or_go_where_they_are_saved(s):
    raw = s.producer(s.x, layout=Layout.DENSE)
    s.values[raw.value] = s.values[raw.value]._replace(saved=7)
    s.plain(s.stage(Role.AFFINE, raw, fate=WANTED, home=1), WANTED)
    fused, single = at_home(fuse(s.layers, s.values), s.values)
    assert [*fused.reads(), *fused.writes()] == [Place.dense(n, SHAPE) for n in (0, 1, 7)]
    assert single.layout is Layout.OWN


def test_a_chain_takes_turns_in_two_slots_which_grow(s):
    y = s.x
    for channels in (1, 2, 3, 4):
        y = s.producer(y, layout=Layout.DENSE, shape=(1, channels, 1, 10))
    assert assign_slots(*laid_out(s), s.homes) == Slots({5: 0, 6: 1, 7: 0, 8: 1}, [30, 40])


@pytest.mark.parametrize("why", ["owed", "read later"])
def test_a_slot_is_held_while_its_value_is_needed(s, why):
    first = s.producer(s.x, VISIBLE if why == "owed" else Fate.HIDDEN, Layout.INTO_PIXELS)
    s.producer(s.producer(s.producer(first)))
    if why == "read later":
        s.producer(first)
    assert list(assign_slots(*laid_out(s), s.homes).numbers.values())[:4] == [0, 1, 2, 1]
