"""What can strike between any two lines: Ctrl-C, which a notebook survives, and finalisers."""

import itertools
import sys
import threading

from minicaffe.device import Memory, calls, current, public_call
from tests.support.nets import convolution, input_layer, make_net

NET = input_layer("x", (1, 8, 3, 3)) + convolution("x", "y", "num_output: 2 kernel_size: 3")


def interrupt(work, step):
    """Return the interrupt, whose traceback a notebook keeps, or None if the work ended first."""
    steps = itertools.count()

    def trace(frame, event, _):
        if frame.f_code.co_filename != calls.__file__:
            return None
        if next(steps) == step:
            raise KeyboardInterrupt
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        work()
    except KeyboardInterrupt as error:
        return error
    finally:
        sys.settrace(before)
    return None


def test_held_arrays_stay_live_and_other_threads_get_their_turn():
    hooked, net = make_net(NET), make_net(NET)
    hooked.before_forward(lambda _: hooked.blobs["x"].data)
    net.blobs["x"].data[...] = 1
    weights, net.params["y"][1].data[...] = net.params["y"][0].data, 0
    for step in itertools.count():
        if not (_kept := interrupt(hooked.forward, step)):
            break
        (other := threading.Thread(target=net.forward, daemon=True)).start()
        other.join(60)
        assert not other.is_alive()
        for value in (1, 1, 1, 2):
            weights[...] = value
            assert round(net.forward()["y"].flat[0]) == 72 * value
    assert step > 20


def test_a_net_that_is_freed_in_mid_pass_leaves_the_device_busy():
    """Else that pass, in this thread or another, would read its results without waiting."""
    net = make_net(NET)
    net.forward()
    memory = Memory()
    memory.reserve(8)
    memory.buffer(current(), write=True)
    with public_call():
        net.engine.forward()
        del memory
        assert current().busy
