"""A plan that is carried over to other sizes is the plan that they would have had."""

import pytest

from minicaffe.plan.layout import lay_out
from minicaffe.plan.resize import Cut, Sizes, resizer
from minicaffe.plan.steps import Fate, Place, Use
from minicaffe.plan.traits import Layout, Part
from tests.support.sketch import Sketch


def planned(images, channels, height, width, top=1, bottom=1):
    """Return the sizes and the places of a concat, a crop of its rows, a permute and a flatten."""
    s = Sketch((images, channels, height, width))
    whole = s.concat(*(s.producer(s.x, layout=Layout.INTO_PIXELS) for _ in range(2)))
    rows = height - top - bottom
    cut = s.pick(whole, Part((0, 0, top, 0)), (images, 2 * channels, rows, width))
    turned = s.pick(s.producer(cut), Part((), (0, 2, 3, 1)), (images, rows, width, 2 * channels))
    s.plain(Use(turned.value, (images, rows * width * 2 * channels)), Fate.WANTED)
    windows = [Cut(part, s.x.shape, whole.shape) for part in s.layers[2].parts]
    windows += [Cut(s.layers[3].parts[0], cut.shape, whole.shape)]
    windows += [Cut(s.layers[5].parts[0], turned.shape, cut.shape)]
    steps, _ = lay_out(s.layers, s.values, s.homes)
    places = [place for step in steps for place in (*step.reads(), *step.writes())]
    return Sizes([value.shape for value in s.values], windows), places


USUAL = (2, 3, 7, 4)


@pytest.mark.parametrize("other", [(5, 3, 7, 4), (2, 3, 11, 9), (3, 8, 12, 2, 4, 2)])
def test_sizes_of_one_pattern_share_a_plan(other):
    (old, places), (new, expected) = planned(*USUAL), planned(*other)
    assert old.pattern() == new.pattern()
    assert list(map(resizer(old, new), places)) == expected != places


@pytest.mark.parametrize(
    "other",
    [(1, 3, 7, 4), (0, 3, 7, 4), (2, 3, 7, 1), (*USUAL, 0, 1), (2, 3, 8, 6)],
    ids=["one image", "no image", "one column", "no offset", "equal shapes"],
)
def test_sizes_that_a_pass_could_tell_apart_do_not(other):
    assert planned(*USUAL)[0].pattern() != planned(*other)[0].pattern()


def test_a_cut_that_comes_to_take_a_whole_axis_is_another_pattern():
    def sizes(shape):
        return Sizes([(4, 6), shape], [Cut(Part((0, 0)), shape, (4, 6))])

    assert sizes((3, 4)).pattern() == sizes((2, 5)).pattern() != sizes((3, 6)).pattern()


def test_it_matters_which_shapes_are_equal():
    a, b = (2, 3), (2, 4)
    assert Sizes([a, a, b], []).pattern() != Sizes([a, b, b], []).pattern()


def test_a_part_of_a_part_thousands_deep_is_carried_over():
    def innermost(images):
        shapes, cut = [(images, width) for width in range(3000, 1, -1)], Part((0, 1))
        place = Place.dense(0, shapes[0])
        for shape in shapes[1:]:
            place = place.part(cut, shape)
        return Sizes(shapes, []), place

    (old, place), (new, expected) = innermost(2), innermost(3)
    assert resizer(old, new)(place)[:4] == expected[:4]
