"""The host and a device that lags behind it agree on which values are the latest."""

import contextlib
import threading

import pytest

from minicaffe.device import Memory, View, current
from minicaffe.device.pending import Checkpoint
from minicaffe.ops.map import assign, scale


@contextlib.contextmanager
def held_up(device):
    """Keep queued work from starting until the host has had time to run ahead of it."""
    gate = device.cl.UserEvent(device.context)
    device.cl.enqueue_barrier(device.queue, wait_for=[gate])
    opener = threading.Timer(0.1, gate.set_status, [device.cl.command_execution_status.COMPLETE])
    opener.start()
    try:
        yield
    finally:
        opener.join()


@pytest.mark.parametrize("family", ["cpu8", "gpu"], indirect=True)
def test_queued_work_sees_the_values_from_before_a_later_write(family):
    x, y = View.of([0, 0]), View.zeros(2)
    scale(y, x, 2)
    y.read()
    x.write(1)
    with held_up(current()):
        scale(y, x, 2)
        x.write(5)
    assert y.read().tolist() == [2, 2]


def test_a_checkpoint_brings_no_value_that_has_since_been_replaced(gpu):
    kept, replaced = View.zeros(1), View.zeros(1)
    assign(kept, 1), assign(replaced, 2)
    checkpoint = Checkpoint([kept, replaced])
    assign(replaced, 3)
    checkpoint.reach()
    assert (kept.read().item(), replaced.read().item()) == (1, 3)


@pytest.mark.parametrize(("apart", "pitch"), [(8, 8), (4, 4), (3, None), (0, None)])
def test_pixels_that_overlap_are_not_channels_last(apart, pitch):
    assert View(Memory(48), (1, 4, 2, 3), (6 * apart, 1, 3 * apart, apart)).pitch == pitch
