"""Batches depend on the records' positions alone, and workers never outstay their net."""

import gc
import itertools
import os
import subprocess
import sys
import threading
from pathlib import Path

import cv2
import pytest

import minicaffe
from minicaffe import ranks
from minicaffe.data.sources.base import RawBatch, Shard, Source
from minicaffe.data.sources.workers import SWITCH, Workers
from minicaffe.errors import DataError, UsageError
from minicaffe.proto.caffe_pb2 import AnnotatedDatum
from tests.support.annotated import (
    EVERYTHING,
    annotated_layer,
    annotated_net,
    picture,
    record,
    sampler,
    store,
)

pytestmark = pytest.mark.usefixtures("here")
RECORDS = [record(picture(9 + n, 14), (n + 1, 0.1, 0.2, 0.7, 0.9)) for n in range(5)]


def new_net(batch):
    minicaffe.set_random_seed(5)
    return annotated_net(f"{EVERYTHING} crop_size: 7", sampler(), batch, minicaffe.TRAIN)


def samples(net, passes):
    """Return each image with its boxes."""
    found = []
    for _ in range(passes):
        tops = net.forward()
        rows = tops["label"][0, 0]
        found += [
            (x.tolist(), rows[rows[:, 0] == i, 1:].tolist()) for i, x in enumerate(tops["data"])
        ]
    return found


def running():
    return [thread for thread in threading.enumerate() if thread.name == "minicaffe data"]


@pytest.mark.parametrize(
    ("workers", "batch", "count"), [(3, 4, 1), (2, 6, 1), (2, 4, 2), (1, 1, 3)]
)
def test_any_workers_batch_size_and_ranks_give_the_same_samples(monkeypatch, workers, batch, count):
    store(*RECORDS)
    monkeypatch.setenv(SWITCH, "1")
    expected = samples(new_net(4), 6)
    assert expected[0] != expected[5]
    monkeypatch.setenv(SWITCH, str(workers))
    monkeypatch.setattr(ranks, "_count", count)
    for rank in range(count):
        monkeypatch.setattr(ranks, "_rank", rank)
        assert samples(new_net(batch), 24 // (batch * count)) == expected[rank::count]


def test_an_error_waits_for_its_batch_and_comes_again(monkeypatch):
    monkeypatch.setenv(SWITCH, "3")
    store(*RECORDS[:2], AnnotatedDatum(datum={"data": b"junk", "encoded": True}, type=0))
    net = new_net(1)
    samples(net, 2)
    for _ in range(2):
        with pytest.raises(DataError, match=r'"feed".*"key2".*damaged'):
            net.forward()


@pytest.mark.parametrize("value", ["0", "-1", "two", "1000"])
def test_a_wrong_switch_is_explained(monkeypatch, value):
    monkeypatch.setenv(SWITCH, value)
    store(*RECORDS)
    with pytest.raises(UsageError, match=SWITCH):
        new_net(1).forward()


def test_dropped_nets_take_their_threads_and_opencv_keeps_its_own(monkeypatch):
    monkeypatch.setenv(SWITCH, "3")
    monkeypatch.setattr(cv2, "setNumThreads", lambda count: pytest.fail("it is the script's"))
    store(record(picture(128, 128)))
    gc.collect()
    before, nets = running(), [new_net(2), new_net(2)]
    for index in range(2):
        nets[index].forward()
    assert len(running()) == len(before) + 6
    nets.clear()
    assert running() == before


def interrupt(monkeypatch, kind, method, after=0):
    """Press Ctrl-C once, in a method's call that follows `after` others."""
    plain, calls = getattr(kind, method), itertools.count()

    def interrupted(*given):
        if next(calls) == after:
            raise KeyboardInterrupt
        return plain(*given)

    monkeypatch.setattr(kind, method, interrupted)


@pytest.mark.parametrize("moment", ["starting", "waiting", "stopping"])
def test_ctrl_c_loses_no_batch_and_leaves_no_thread(monkeypatch, moment):
    monkeypatch.setenv(SWITCH, "3")
    store(*RECORDS)
    expected, net = samples(new_net(1), 8), new_net(1)
    gc.collect()
    before = set(running())
    if moment == "starting":
        interrupt(monkeypatch, threading.Thread, "start", after=2)
    else:
        interrupt(monkeypatch, Workers, "take")
    if moment == "stopping":
        interrupt(monkeypatch, threading.Thread, "join")
    with pytest.raises(KeyboardInterrupt):
        net.forward()
    for thread in set(running()) - before:
        thread.join(20)
    assert set(running()) <= before
    assert samples(net, 8) == expected


def test_a_worker_may_be_the_one_that_collects_its_net(monkeypatch):
    monkeypatch.setenv(SWITCH, "2")
    made, closed, events = threading.Event(), threading.Event(), []

    class Collecting(Source):
        def raw_batches(self, shard, place):
            try:
                made.wait()
                workers.stop(then=lambda: (events.append("closed"), closed.set()))
                yield RawBatch([0], 0, {})
            finally:
                events.append("read no more")

        def batch(self, items, shard, position):
            return list(items)

    workers = Workers(Collecting(), Shard(1, 0), {}, 2)
    made.set()
    assert closed.wait(60)
    assert events == ["read no more", "closed"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_a_fork_and_an_exit_in_mid_work():
    store(record(picture(200, 200), (1, 0, 0, 1, 1)))
    Path("net.prototxt").write_text(annotated_layer(EVERYTHING, sampler(), 20))
    script = """if True:
        import os, sys, minicaffe
        net = minicaffe.Net("net.prototxt", minicaffe.TRAIN)
        net.forward()
        if not os.fork():
            try:
                net.forward()
            except minicaffe.errors.MinicaffeError as error:
                print("fork" in str(error))
            sys.exit()
        print(os.wait()[1])
        net.forward()"""
    environment = {**os.environ, SWITCH: "3"}
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout.split()) == (0, ["True", "0"]), done.stderr
