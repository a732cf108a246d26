"""Work that is long enough to be cut into parts, shared by a work-group, or launched in pieces."""

import numpy as np
import pytest

from minicaffe.device import Fault, View
from minicaffe.ops import argmax, batch_norm, gather, update
from minicaffe.ops.epilogue import NOTHING
from minicaffe.ops.forks import resize
from tests.support.nets import assert_close, normal, one_layer

pytestmark = pytest.mark.usefixtures("family")

FAULT = Fault.for_index("", "")


@pytest.mark.parametrize("shape", [(3, 2, 4099), (4099, 2, 1), (1, 1, 70001), (1, 5, 1)])
def test_batch_statistics_and_their_running_sums(shape):
    x, dy, sums = normal(*shape) + 100, normal(*shape, seed=1), normal(2, shape[1])
    mean, variance = (f(x, axis=(0, 2), dtype=float, keepdims=True) for f in (np.mean, np.var))
    unit = (x - mean) / np.sqrt(variance + 0.5)
    y, dx, found = View.zeros(*shape), View.zeros(*shape), [View.zeros(shape[1]) for _ in "mv"]
    running = batch_norm.Running(*map(View.of, (*sums, [2])), 0.9, 1, 3)
    batch_norm.normalise(y, View.of(x), *found, 0.5, NOTHING, running)
    batch_norm.normalise_gradient(dx, View.of(dy), y, found[1], 0.5, NOTHING, None, None)
    assert_close(y.read(), unit)
    assert_close(running.mean.read(), 0.9 * sums[0] + mean.ravel())
    assert_close(running.variance.read(), 0.9 * sums[1] + 3 * variance.ravel())
    assert_close(running.weight.read(), [2.8])
    level, slope = (np.mean(each, axis=(0, 2), keepdims=True) for each in (dy, dy * unit))
    assert_close(dx.read(), (dy - level - unit * slope) / np.sqrt(variance + 0.5))


@pytest.mark.parametrize(
    ("length", "k"), [(127, 7), (128, 7), (3001, 7), (3001, 32), (127, 127), (20000, 20000)]
)
def test_of_equal_largest_values_the_later_comes_first(length, k):
    x = np.round(normal(3, length, 2))
    places, values = View.zeros(3, k, 2), View.zeros(3, k, 2)
    argmax.top_k(places, values, View.of(x))
    order = np.argsort(x, axis=1, kind="stable")[:, ::-1][:, :k]
    np.testing.assert_array_equal(places.read(), order)
    np.testing.assert_array_equal(values.read(), np.take_along_axis(x, order, 1))


@pytest.mark.parametrize(("rows", "height"), [(9001, 37), (300, 1), (300, 3)])
def test_many_rows_are_added_to_a_table(rows, height):
    table, added = normal(height, 5), normal(rows, 5)
    indices = np.random.default_rng(0).integers(height, size=rows)
    gather.add_to_rows(found := View.of(table), View.of(added), View.of(indices))
    np.add.at(table, indices, added)
    assert_close(found.read(), table)


def test_of_values_unpooled_to_one_place_the_last_stays():
    x, places = normal(3, 20, 25), np.random.default_rng(0).integers(600, size=(3, 20, 25))
    resize.unpool(y := View.zeros(3, 20, 30), View.of(x), View.of(places), FAULT)
    expected = np.zeros((3, 600), np.float32)
    for plane, row, column in np.ndindex(x.shape):
        expected[plane, places[plane, row, column]] = x[plane, row, column]
    np.testing.assert_array_equal(y.read().reshape(3, 600), expected)


def test_a_hundred_parameters_are_updated_in_three_launches():
    sizes = [(1, 7, 1024, 0, 9001)[number % 5] for number in range(100)]
    slots = [update.Slot((size,), 1 + n % 3, n % 2) for n, size in enumerate(sizes)]
    before = [normal(2, size, seed=number) for number, size in enumerate(sizes)]
    weights, grads = ([View.of(pair[side]) for pair in before] for side in range(2))
    batches, first = list(update.Batch.all_of("sgd", slots, 1)), 0
    for batch in batches:
        own, first = slice(first, first + len(batch.slots)), first + len(batch.slots)
        numbers = update.Coefficients(0, 1, 0, 0.1, 0.9, 0, 0)
        batch.update(weights[own], grads[own], View.of([0.5]), None, numbers, keep=False)
    history = [views[0] for batch in batches for views in batch.history]
    assert len(batches) == 3
    for slot, (w, g), *found in zip(slots, before, weights, grads, history, strict=True):
        step = 0.5 * slot.rate_mult * (g + 0.1 * slot.decay_mult * w)
        for view, expected in zip(found, (w - step, 0 * g, step)):
            assert_close(view.read(), expected)


def test_a_huge_stride_is_harmless_where_it_is_never_taken():
    x = normal(1, 2, 2, 70000)
    options = 'num_output: 2 kernel_size: 1 stride: 32768 weight_filler { type: "gaussian" }'
    net = one_layer("Convolution", f"convolution_param {{ {options} }}", x)
    weights = net.params["it"][0].data[:, :, 0, 0]
    assert_close(net.forward()["y0"][0, :, 0], weights @ x[0, :, 0, ::32768])
