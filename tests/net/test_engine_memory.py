"""How much memory a planned net holds, and for how long."""

import gc
import weakref

import numpy as np
import pytest

from minicaffe.device import Memory, Tape
from tests.support.nets import assert_close, input_layer, layer, make_net, normal
from tests.support.planned import RESIDUAL, STEM, at_size, pair, pointwise


def test_the_tapes_of_outgrown_sizes_hold_no_memory():
    net, _ = pair()
    counts = []
    for side in (9, 12, 15):
        for _ in range(4):
            at_size(net, 1, 3, side, side)
        counts.append(len(all_of(Tape)))
    assert counts[0] >= counts[-1]


def all_of(kind):
    return {each for each in gc.get_objects() if type(each) is kind}


def test_a_lean_net_needs_no_more_memory_as_it_deepens(family):
    def bytes_for(depth):
        chain = [pointwise(f"c{i}" if i else "a", f"c{i + 1}") for i in range(depth)]
        net, before = make_net(STEM + "".join(chain), keep=[]), all_of(Memory)
        net.forward()
        mine = {blob.values.memory for blob in net.blobs.values()} | all_of(Memory) - before
        return sum(m.count for m in mine if m.on_device and m.count == net.blobs["a"].count)

    assert bytes_for(9) == bytes_for(4)


@pytest.mark.parametrize("mode", ["whole", "lean", "backward"])
def test_a_dropped_net_frees_its_memory_at_once(mode):
    def run():
        text = "force_backward: true " * (mode == "backward") + RESIDUAL
        net, _ = pair(text, keep=[] if mode == "lean" else None)
        for _ in range(5):
            net.forward()
            if mode == "backward":
                net.backward()
        return net

    run()  # the arena stays
    gc.collect()
    gc.disable()
    try:
        before, net = all_of(Memory), run()
        made = [weakref.ref(memory) for memory in all_of(Memory) - before]
        del net
        assert made and not any(memory() for memory in made)
    finally:
        gc.enable()


def test_a_whole_pass_after_a_lean_one_fills_every_blob():
    text = input_layer("x", (4,)) + layer("TanH", "x", "a") + layer("AbsVal", "a", "b")
    net, x = make_net(text + layer("Exp", "b", "c") + layer("TanH", "c", "y")), normal(4)
    net.blobs["x"].data[...] = x
    net.engine.forward(lean=True)
    net.engine.forward()
    assert_close(net.blobs["a"].data, np.tanh(x))


def test_a_pass_at_a_smaller_size_keeps_what_a_script_wrote_past_its_end(gpu):
    text = input_layer("x", (4,)) + layer("TanH", "x", "y")
    net = make_net("force_backward: true " + text)
    net.forward()
    net.blobs["y"].data[...] = 7
    net.blobs["x"].reshape(2)
    net.forward()
    net.blobs["y"].reshape(4)
    assert net.blobs["y"].data.tolist() == [0, 0, 7, 7]
