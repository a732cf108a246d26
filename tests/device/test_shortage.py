"""A driver with little memory, which says so in each of the ways that real ones do."""

import contextlib
import gc
import itertools
import types
import weakref

import numpy as np
import pytest

import minicaffe
from minicaffe.device import Tape, public_call, scratch
from minicaffe.errors import OutOfMemoryError, ShapeError, UsageError
from minicaffe.net.deferred import Deferred
from minicaffe.ops.map import assign
from tests.support.nets import assert_close, input_layer, layer, make_net, normal
from tests.support.training import write_job

MB = 2**20
WIDTH, LARGE, SMALL = 256, 4096, 16  # a blob takes 1 kB for each sample
FILLED = 'inner_product_param { num_output: 4 weight_filler { type: "xavier" } }'
BODY = (
    layer("TanH", "x", "a")
    + layer("Reshape", "a", "b", "reshape_param { shape { dim: 0 dim: -1 } }")
    + layer("Softmax", "b", "c")
    + layer("Eltwise", "a c", "d", "eltwise_param { operation: PROD }")
    + layer("InnerProduct", "d", "y", FILLED)
)
WAYS = [
    ("Buffer", "MEM_OBJECT_ALLOCATION_FAILURE"),
    ("enqueue_fill_buffer", "MEM_OBJECT_ALLOCATION_FAILURE"),
    ("enqueue_fill_buffer", "OUT_OF_HOST_MEMORY"),
    ("enqueue_copy", "OUT_OF_RESOURCES"),
]


@pytest.fixture(params=WAYS, ids="-".join)
def driver(request, gpu, monkeypatch):
    """It has 10 MB. Once more are taken, one of its calls fails."""
    cl, (call, status) = gpu.cl, request.param
    state = types.SimpleNamespace(taken=0, room=10 * MB, device=gpu)

    class Buffer(cl.Buffer):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            state.taken += self.size

        def __del__(self):
            state.taken -= self.size

    def failing(*arguments, **options):
        result = (Buffer if call == "Buffer" else getattr(cl, call))(*arguments, **options)
        if state.taken > state.room:
            del result
            record = cl._cl._ErrorRecord(msg="", code=getattr(cl.status_code, status), routine=call)
            raise cl.RuntimeError(record)
        return result

    monkeypatch.setattr(
        gpu, "cl", types.SimpleNamespace(**vars(cl) | {"Buffer": Buffer} | {call: failing})
    )
    return state


def net_of(batch, **options):
    minicaffe.set_random_seed(1)
    return make_net(input_layer("x", (batch, WIDTH)) + BODY, **options)


def run(net, batch=SMALL):
    net.blobs["x"].reshape(batch, WIDTH)
    return net.forward(x=normal(batch, WIDTH))["y"].copy()


def test_the_error_gives_the_sizes_and_the_cure(driver):
    sizes = r"It has \d+ MB, and at most \d+ MB in one piece\. \d+ MB were in use\."
    cure = r"The whole net needs 16 MB\. Lower the batch size"
    with pytest.raises(OutOfMemoryError, match=rf"run out of memory .*{sizes} {cure}"):
        run(net_of(LARGE), LARGE)


@pytest.mark.parametrize("keep", [None, []])
@pytest.mark.parametrize("has_run", [False, True])
def test_the_same_net_goes_on_with_a_smaller_batch(driver, keep, has_run):
    expected, net = run(net_of(SMALL)), net_of(SMALL, keep=keep)
    for _ in range(2):
        for _ in range(3 * has_run):
            run(net)
        with pytest.raises(OutOfMemoryError):
            run(net, LARGE)
        assert_close(run(net), expected)
        assert driver.taken < MB


@pytest.mark.parametrize("keep", [None, []])
def test_a_net_that_is_reshaped_before_its_first_pass_takes_only_what_it_needs(driver, keep):
    assert_close(run(net_of(LARGE, keep=keep)), run(net_of(SMALL)))


def test_growing_back_to_the_definitions_size_keeps_values_and_held_arrays(family):
    net, values = net_of(4), normal(4, WIDTH)
    (held := net.blobs["x"].data)[...] = values
    for batch in (1, 1, 1, 3, 3, 3, 2, 4):
        net.blobs["x"].reshape(batch, WIDTH)
        net.forward()
        assert_close(net.blobs["a"].data, np.tanh(values[:batch]))
        held += 1
        values += 1


def test_a_new_net_fits_while_the_failed_one_is_still_held(driver):
    failed = net_of(LARGE)
    with pytest.raises(OutOfMemoryError) as held:
        run(failed, LARGE)
    assert run(net_of(LARGE // 2), LARGE // 2).any()
    assert held.value


def test_the_same_batch_runs_once_there_is_room(driver):
    net = net_of(LARGE)
    with pytest.raises(OutOfMemoryError):
        run(net, LARGE)
    driver.room = 100 * MB
    assert_close(net.forward()["y"], run(net_of(LARGE), LARGE))  # its input is as it was given


def test_backward_refuses_what_a_failed_forward_pass_left(driver):
    net = make_net("force_backward: true\n" + input_layer("x", (LARGE, WIDTH)) + BODY)
    with pytest.raises(OutOfMemoryError):
        net.forward()
    driver.room = 100 * MB
    with pytest.raises(UsageError, match="run forward again"):
        net.backward()


@pytest.mark.usefixtures("here")
@pytest.mark.parametrize("batch", [LARGE, LARGE // 2], ids=["forward", "backward"])
def test_training_goes_on_as_if_the_large_batch_had_never_come(driver, batch):
    def train(batches):
        text = "force_backward: true\n" + input_layer("x", (SMALL, WIDTH)) + BODY
        solver = minicaffe.get_solver(
            write_job(text + layer("Reduction", "y", "z", "loss_weight: 1"))
        )
        for size in batches:
            solver.net.blobs["x"].reshape(size, WIDTH)
            solver.net.blobs["x"].data[...] = normal(size, WIDTH)
            with pytest.raises(OutOfMemoryError) if size > SMALL else contextlib.nullcontext():
                solver.step(1)
        return solver.net.params["y"][0].data.copy()

    assert_close(train([SMALL, SMALL, batch, SMALL, SMALL]), train([SMALL] * 4))


def limit_buffers(patch, most):
    device = minicaffe.device.current()
    limits = types.SimpleNamespace(
        max_mem_alloc_size=most, global_mem_size=64 * MB, vendor=device.handle.vendor
    )
    patch.setattr(device, "handle", limits)


def test_a_blob_above_the_largest_buffer_is_named_with_its_size(family, monkeypatch):
    expected = run(net := net_of(SMALL))
    with monkeypatch.context() as patch:
        limit_buffers(patch, 2 * MB)
        with pytest.raises(OutOfMemoryError, match=r"4.0 MB were needed in one piece.*most 2 MB"):
            run(net, LARGE)
        np.testing.assert_array_equal(run(net), expected)


def test_a_definition_above_the_largest_buffer_runs_at_a_smaller_batch(family, monkeypatch):
    expected = run(net_of(SMALL))
    with monkeypatch.context() as patch:
        limit_buffers(patch, 2 * MB)
        np.testing.assert_array_equal(run(net_of(LARGE)), expected)


@pytest.mark.usefixtures("here")
@pytest.mark.parametrize(
    "driver", WAYS[:3], ids="-".join, indirect=True
)  # an update copies nothing
def test_an_update_that_does_not_fit_changes_no_parameter(driver):
    names = ["x", *(f"y{number}" for number in range(25))]  # two launches' worth
    wide = FILLED.replace("4", "128")
    text = "".join(layer("InnerProduct", *pair, wide) for pair in itertools.pairwise(names))
    text = input_layer("x", (2, 128)) + text + layer("Reduction", names[-1], "z", "loss_weight: 1")
    solver = minicaffe.get_solver(write_job(text))
    solver.net.blobs["x"].data[...] = normal(2, 128)
    before = solver.net.params["y0"][0].data.copy()

    def leave_room_for_the_first_launch():
        driver.room = driver.taken + 24.5 * before.nbytes

    solver.add_callback(lambda: None, leave_room_for_the_first_launch)
    with pytest.raises(OutOfMemoryError):
        solver.step(1)
    np.testing.assert_array_equal(solver.net.params["y0"][0].data, before)


@pytest.mark.usefixtures("here")
def test_an_update_refuses_a_parameter_of_another_size():
    solver = minicaffe.get_solver(write_job())
    solver.net.params["fc"][1].reshape(2)
    with pytest.raises(ShapeError, match=r'"fc".*parameter 1 was reshaped to 2'):
        solver.apply_update()


def deferred_net(batch):
    """A net after a Classifier's kind of pass, which skips blob "a" until somebody looks."""
    names = "xabcd"
    layers = "".join(layer("Softmax", *pair) for pair in itertools.pairwise(names))
    net = make_net(input_layer("x", (batch, WIDTH)) + layers)
    net.blobs["x"].data[...] = normal(batch, WIDTH)
    with public_call():
        (deferred := Deferred(net.engine)).forward()
    return net, deferred


def test_a_skipped_blob_that_did_not_fit_is_still_worked_out_later(driver):
    net, _deferred = deferred_net(LARGE // 8)
    net.blobs["d"].data.sum()
    driver.room = driver.taken + 0.75 * MB
    with pytest.raises(OutOfMemoryError):
        net.blobs["a"].data.sum()
    driver.room = 100 * MB
    assert_close(net.blobs["a"].data.sum(axis=1), np.ones(LARGE // 8))


def test_a_look_at_a_skipped_blob_does_not_keep_the_net_alive(gpu):
    net, deferred = deferred_net(SMALL)
    assert net.blobs["a"].data.any()
    engine = weakref.ref(net.engine)
    del net, deferred
    gc.collect()
    assert engine() is None


def test_a_hook_that_runs_another_net_leaves_the_blame_where_it_was(driver):
    net, other = net_of(LARGE), net_of(SMALL)
    net.before_forward(lambda index: index or run(other))
    with pytest.raises(OutOfMemoryError, match="The whole net needs 16 MB"):
        run(net, LARGE)


def test_a_shortage_that_a_hook_catches_does_not_undo_the_pass_around_it(driver):
    net, blob = net_of(SMALL), minicaffe.Blob(1)
    blob.values.memory.owe(lambda memory: driver.device.allocate(2**40))

    def look(index):
        if index == 1:
            with pytest.raises(OutOfMemoryError):
                blob.data.sum()

    net.after_forward(look)
    assert_close(run(net), run(net_of(SMALL)))


def test_a_shortage_that_leaves_a_hook_is_explained_once_and_frees_the_pass(driver):
    net = net_of(LARGE)
    net.after_forward(lambda index: index == 1 and run(net_of(LARGE // 2), LARGE // 2))
    with pytest.raises(OutOfMemoryError) as held:
        run(net, LARGE)
    assert [str(held.value).count(part) for part in ("in use", "net needs", "Lower")] == [1, 1, 1]
    assert driver.taken < MB


def test_the_tapes_of_other_work_do_not_keep_the_scratch_of_a_failed_pass(driver):
    def borrow(count):
        with scratch(count) as view:
            assign(view, 1)

    tape = Tape(lambda: borrow(1))
    borrow(2 * MB)
    for _ in range(3):
        tape()
    with pytest.raises(OutOfMemoryError):
        run(net_of(LARGE), LARGE)
    gc.collect()
    assert driver.taken < MB
