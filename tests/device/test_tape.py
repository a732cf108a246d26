"""A tape replays launches, and notices each thing that makes them wrong."""

import numpy as np
import pytest

from minicaffe.device import Derived, Fault, Tape, View, choice, current, packed, scratch
from minicaffe.errors import DataError
from minicaffe.ops.labels import Labels
from minicaffe.ops.map import add, assign, scale
from tests.support.devices import device_for

pytestmark = pytest.mark.parametrize("family", ["cpu8", "gpu"], indirect=True)


class Doubling:
    """y = 2 x, by way of a cache. `runs` counts the passes that were not replays."""

    def __init__(self, cache=None):
        self.x, self.y, self.room = View.of([1, 2]), View.zeros(2), View.zeros(2)
        self.cache, self.derived, self.runs = cache, Derived(), 0
        self.tape = Tape(self.work)

    def work(self):
        self.runs += 1
        if self.cache == "packed":
            with packed(self.x, "doubled", (2,), self.double) as doubled:
                assign(self.y, doubled)
        elif self.cache == "derived":
            self.derived.get([self.x.memory], self.room.memory, lambda: self.double(self.room))
            assign(self.y, self.room)
        else:
            self.double(self.y)

    def double(self, target):
        scale(target, self.x, 2)

    def launches(self, passes=5):
        """Return how many the last of some passes takes."""
        for _ in range(passes):
            before = current().counts["launches"]
            self.tape()
            np.testing.assert_array_equal(self.y.read(), 2 * self.x.read())
        return current().counts["launches"] - before


def test_the_third_pass_is_a_replay_that_sees_what_the_host_wrote(family):
    it = Doubling()
    for value in range(5):
        it.x.write(value)
        assert it.launches(1) == 1
    assert it.runs == 2


def test_memory_that_has_moved_is_followed(family):
    it = Doubling()
    it.launches()
    it.x.memory.reserve(100)
    it.x.write(5)
    it.launches(1)


def test_another_device_is_followed(family, monkeypatch):
    it = Doubling("packed")
    it.launches()
    monkeypatch.setattr(choice, "_current", device_for("gpu" if family == "cpu8" else "cpu8"))
    it.y.write(0)
    assert it.launches() == 1


@pytest.mark.parametrize("cache", ["packed", "derived"])
@pytest.mark.parametrize("by", ["host", "kernel", "tape", "growth"])
def test_a_cached_value_is_worked_out_again_once_its_source_is_written(family, cache, by):
    it = Doubling(cache)
    writer = Tape(lambda: add(it.x, it.x, it.x))
    writer(), writer()
    assert it.launches() == 1
    writes = {"host": lambda: it.x.write(5), "kernel": lambda: assign(it.x, 5), "tape": writer}
    writes.get(by, lambda: it.x.memory.reserve(100))()
    assert (it.launches(1), it.launches()) == (2, 1)


@pytest.mark.parametrize("cache", ["packed", "derived"])
def test_a_source_that_always_changes_is_replayed_until_it_stops(family, cache):
    it = Doubling(cache)
    for value in range(8):
        it.x.write(value)
        assert it.launches(1) == 2
    assert it.runs <= 3
    assert it.launches() == 1


def test_a_derived_value_notices_that_its_room_was_used_for_another(family):
    it = Doubling("derived")
    it.launches()
    it.derived.get([View.zeros(1).memory], it.room.memory, lambda: assign(it.room, 9))
    assert (it.launches(1), it.launches()) == (2, 1)


@pytest.mark.parametrize("what", ["reads", "sends", "counts on zeros"])
def test_work_that_does_more_than_launch_is_never_replayed(family, what):
    x, y = View.zeros(1), View.zeros(1)
    passes = iter(range(9))

    def work():
        if what == "reads":
            assign(y, float(y.read()[0]) + 1)
        elif what == "sends":
            y.send(np.array([next(passes) + 1]))
        else:
            add(fresh := View.zeros(1), fresh, x, 1, 1)
            add(y, y, fresh)

    x.write(1)
    tape = Tape(work)
    for _ in range(6):
        tape()
    assert y.read() == 6


def test_a_replay_reports_faults(family):
    labels, values = Labels((1, 3, 1), None, Fault.for_index("here", "label")), View.of([1])
    tape = Tape(lambda: labels.check(values))
    for _ in range(5):
        tape()
        current().raise_fault()
    values.write(7)
    tape()
    with pytest.raises(DataError, match="label 7"):
        current().raise_fault()


def test_a_debt_is_paid_before_a_replay_and_is_no_part_of_a_recording(family):
    it = Doubling()
    for value in range(5):
        it.x.memory.owe(lambda _, value=value: assign(it.x, value))
        it.tape()
        assert it.y.read().tolist() == [2 * value] * 2


def test_open_loans_of_scratch_never_overlap(family):
    with scratch(3) as first, scratch(3) as second:
        assert first.memory is not second.memory
    with scratch(2) as again:
        assert again.memory is first.memory


def test_timed_launches_are_not_replayed(family):
    it = Doubling()
    it.launches()
    with current().timed() as events:
        it.tape()
    assert len(events) == 1
