"""`minicaffe bench`: its table, and that each kind of wrong value fails it."""

import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from minicaffe.bench import contender, measure, peak, workloads
from minicaffe.cli import bench
from minicaffe.device import Program, current
from minicaffe.errors import DeviceError, OutOfMemoryError

LENET = "bench --only lenet --seconds 0 --torch none"


def rows(printed):
    lines = [line.strip("|").split("|") for line in printed.splitlines() if line.startswith("|")]
    titles, _, *rest = ([cell.strip() for cell in line] for line in lines)
    return [dict(zip(titles, row, strict=True)) for row in rest]


def test_the_figures_follow_from_the_time_and_the_peak(cli, monkeypatch):
    median_ms = contender.median_ms
    monkeypatch.setattr(contender, "median_ms", lambda *given: (10, median_ms(*given)[1]))
    monkeypatch.setattr(bench, "peak_flops", lambda seconds: 200e9)
    printed = cli(LENET)
    first, others = 20 * 24 * 24 * 25, 50 * 8 * 8 * 500 + 800 * 500 + 500 * 10
    rate = 64 * 2 * (2 * first + 3 * others) / 0.01 / 1e9  # the data needs no gradient
    (row,) = rows(printed)
    assert list(row.values())[:5] == ["train-lenet", "64", "10.00", f"{rate:.1f}", "42.2%"]
    assert row["Values"].startswith("ok")
    assert current().name in printed


def test_the_timed_steps_are_warm(here, monkeypatch):
    counts, step_of = [], contender.step_of

    def counting(*given):
        def step():
            before = current().counts.copy()
            result = inner()
            counts.append(current().counts - before)
            return result

        inner = step_of(*given)
        return step

    monkeypatch.setattr(contender, "step_of", counting)
    workloads.prepare("train-lenet", here)
    measure.checked(here, 0)
    last_warming, *timed, checked = counts[contender.WARMING_STEPS - 1 :]
    assert last_warming["replayed"] > 0
    assert {(one["replayed"], one["builds"]) for one in [*timed, checked]} == {
        (last_warming["replayed"], 0)
    }


def spoil_steps(monkeypatch, spoil):
    """After the warming steps, have `spoil(net, step)` run in place of each."""
    step_of = contender.step_of

    def spoilt(net, *given):
        step, calls = step_of(net, *given), iter(range(contender.WARMING_STEPS, -999, -1))
        return lambda: step() if next(calls) > 0 else spoil(net, step)

    monkeypatch.setattr(contender, "step_of", spoilt)


def one_value_times(factor, array_of):
    def spoil(net, step):
        step()
        array = array_of(net)
        array.flat[np.abs(array).argmax()] *= factor

    return spoil


@pytest.mark.parametrize(
    ("spoil", "place"),
    [
        (one_value_times(1.01, lambda net: net.blobs["conv2"].data), 'blob "conv2"'),
        (one_value_times(np.nan, lambda net: net.blobs["loss"].data), 'blob "loss"'),
        (one_value_times(1.01, lambda net: net.params["conv1"][0].diff), 'gradient of "conv1"'),
        (one_value_times(1.001, lambda net: net.params["hidden"][1].data), 'update of "hidden"'),
        (lambda net, step: None, 'blob "conv1"'),
    ],
)
def test_a_wrong_value_fails_training(cli, monkeypatch, spoil, place):
    spoil_steps(monkeypatch, spoil)
    printed = cli(LENET, status=1)
    assert (rows(printed)[0]["Values"], rows(printed)[0]["ms a step"]) == ("FAILED", "")
    assert f"{place} is off by" in printed


@pytest.mark.parametrize(
    ("spoil", "status"),
    [
        (lambda net, step: step(), 0),
        (one_value_times(1.01, lambda net: net.blobs["prob"].data), 1),
        (lambda net, step: None, 1),
    ],
)
def test_a_wrong_value_fails_inference(cli, monkeypatch, spoil, status):
    spoil_steps(monkeypatch, spoil)
    printed = cli("bench --only infer-mobilenet --seconds 0 --torch none", status)
    assert f"{1 - status} of 1 workloads" in printed


def test_a_workload_that_does_not_fit_leaves_the_others(cli, monkeypatch):
    def checked(folder, seconds):
        if "BatchNorm" in (folder / "net.prototxt").read_text():
            raise OutOfMemoryError("no room")
        return measure.Checked(1, 1, 1, 0, "")

    monkeypatch.setattr(measure, "checked", checked)
    printed = cli("bench --seconds 0 --torch none", status=1)
    assert "train-resnet50 FAILED: no room" in printed
    assert "3 of 7 workloads" in printed


def test_a_peak_from_skipped_work_is_refused(monkeypatch):
    launch = Program.launch
    monkeypatch.setattr(
        Program, "launch", lambda *given, group: launch(*given[:-1], given[-1] // 2, group=group)
    )
    with pytest.raises(DeviceError, match="wrong sums"):
        peak.peak_flops(0)


@pytest.mark.parametrize(("forward", "shown"), [("40", "40.00"), ("1 / 0", "")])
def test_pytorch_stands_beside_it_or_says_why_not(cli, forward, shown):
    script = "import json, sys\nis_query = sys.argv[2].endswith('torch_peer.py')\n"
    script += f"print(json.dumps(['9.9'] if is_query else {{'ms': {forward}}}))"
    Path("peer").write_text(f"#!{sys.executable}\n{script}")
    Path("peer").chmod(0o700)
    printed = cli(LENET.replace("none", "./peer"))
    assert "9.9 on the CPU" in printed
    assert rows(printed)[0]["PyTorch, ms"] == shown
    assert ("ZeroDivisionError" in printed) == (not shown)


def test_pytorch_races_on_the_same_card(monkeypatch):
    card = SimpleNamespace(is_cpu=False, handle=SimpleNamespace(name="Small"))
    monkeypatch.setattr(bench.device, "current", lambda: card)
    monkeypatch.setattr(measure, "torch_facts", lambda python: ("9.9", ["Large", "Small"]))
    _, rivals, line = bench._find_torch(SimpleNamespace(torch="python"))
    assert rivals == ["torch-cuda:1", "torch-cuda:1-nhwc"]
    assert line.startswith("9.9 on Small")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--only vgg", "none of infer-alexnet"),
        ("--seconds nan", "from 0 to"),
        ("--torch ./absent", "cannot run ./absent"),
    ],
)
def test_mistakes(cli, flags, message):
    assert message in cli(f"bench {flags}", status=1)
