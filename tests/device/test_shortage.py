"""A driver with little memory, which says so in each of the ways that real ones do."""

import contextlib
import types

import numpy as np
import pytest

import minicaffe
from minicaffe.errors import OutOfMemoryError, UsageError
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
    state = types.SimpleNamespace(taken=0, room=10 * MB)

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


def test_a_blob_above_the_largest_buffer_is_named_with_its_size(family, monkeypatch):
    device, net = minicaffe.device.current(), net_of(SMALL)
    expected = run(net)
    limits = types.SimpleNamespace(
        max_mem_alloc_size=2 * MB, global_mem_size=64 * MB, vendor=device.handle.vendor
    )
    with monkeypatch.context() as patch:
        patch.setattr(device, "handle", limits)
        with pytest.raises(OutOfMemoryError, match=r"4.0 MB were needed in one piece.*most 2 MB"):
            run(net, LARGE)
        np.testing.assert_array_equal(run(net), expected)
