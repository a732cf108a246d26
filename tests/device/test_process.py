"""The device in a process's life: choice, bare machines, forks, threads, leaks and limits."""

import gc
import os
import subprocess
import sys
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import minicaffe
from minicaffe.device import Memory, binaries, choice, current, drivers
from minicaffe.errors import DeviceError
from tests.support.nets import assert_close, input_layer, normal
from tests.support.training import write_job

RUN = "import minicaffe; net = minicaffe.Net('hinge', 1); net.forward()\n"


def python(script, **variables):
    options = {"capture_output": True, "text": True, "timeout": 200}
    done = subprocess.run([sys.executable, "-c", script], env=os.environ | variables, **options)
    return done.stdout + done.stderr


@pytest.mark.parametrize("prefer", [minicaffe.set_mode_cpu, minicaffe.set_mode_gpu])
def test_a_mode_is_only_a_preference(prefer, monkeypatch):
    for name in ("_current", "_prefer_cpu"):
        monkeypatch.setattr(choice, name, getattr(choice, name))
    prefer()
    assert np.isfinite(minicaffe.Net("hinge", minicaffe.TEST).forward()["loss"])


def test_an_unknown_device_lists_the_known_ones(monkeypatch):
    name = current().name
    monkeypatch.setattr(choice, "_current", None)
    monkeypatch.setenv("MINICAFFE_DEVICE", "no such card")
    with pytest.raises(DeviceError, match="matches no device") as error:
        current()
    assert name in str(error.value)


def test_nvidias_driver_is_sought_without_its_icd_file(monkeypatch):
    monkeypatch.delenv("OCL_ICD_VENDORS", raising=False)
    monkeypatch.setattr(sys, "platform", "linux")
    assert "libnvidia-opencl.so.1" in drivers._unlisted_drivers()


def test_a_build_is_silent_unless_it_fails(capfd, tmp_path):
    device = current()
    capfd.readouterr()
    binaries.build(device, f'#warning "{uuid.uuid4()}"\nkernel void uncached() {{}}')
    assert capfd.readouterr().err == ""
    (tmp_path / "broken.cl").write_text("kernel void broken(global float *y) { *y = misspelt; }")
    with pytest.raises(DeviceError, match=r"(?s)broken\.cl does not build.*misspelt"):
        minicaffe.Program(tmp_path / "broken.cl").launch("broken", 1, None)


def test_a_home_that_cannot_be_written():
    home = {"HOME": os.devnull, "XDG_CACHE_HOME": os.devnull}
    script = "import os; os.environ.pop('POCL_CACHE_DIR', 0); " + RUN + "print('ran')"
    assert python(script, **home).startswith("ran")


def test_a_forked_child_gets_an_error_and_not_a_hang():
    assert "was forked" in python(RUN + "import os\nos.wait() if os.fork() else net.forward()")


def test_two_nets_in_two_threads():
    nets = [minicaffe.Net("euclidean", minicaffe.TRAIN) for _ in range(2)]

    def run(net):
        losses = []
        for seed in range(50):
            losses.append(float(net.forward(data=normal(32, 64, seed=seed))["loss"]))
            net.backward()
        return losses

    with ThreadPoolExecutor(2) as pool:
        assert_close(list(pool.map(run, nets)), list(map(run, nets)), 0)


def test_dropped_nets_leave_no_memory_threads_or_files(here):
    def held(nets):
        for _ in range(nets):
            net = minicaffe.Net("net.prototxt", minicaffe.TRAIN)
            net.forward()
            net.backward()
        del net
        gc.collect()
        memories = sum(type(thing) is Memory for thing in gc.get_objects())
        return memories, threading.active_count(), len(list(Path("/dev/fd").iterdir()))

    write_job()
    assert held(2) == held(1000)


@pytest.mark.parametrize(
    ("layers", "message"),
    [
        (input_layer("x", (65536, 65536)), "may hold"),
        (input_layer("x", [1] * 33), "axes"),
        (
            input_layer("x", (1, 40000))
            + 'layer { type: "Tile" bottom: "x" top: "y" tile_param { tiles: 99999 } }',
            "may hold",
        ),
        (
            input_layer("x", (1, 70000)) + 'layer { type: "InnerProduct" bottom: "x" top: "y" '
            "inner_product_param { num_output: 70000 } }",
            "may hold",
        ),
        (
            input_layer("x", (1000, 1000, 2000)) + 'layer { type: "TanH" bottom: "x" top: "y" }',
            "no room",
        ),
    ],
)
def test_limits_are_refused_within_a_small_address_space(layers, message, here, monkeypatch):
    monkeypatch.delenv("MINICAFFE_SHARED_MEMORY", raising=False)  # so that the host runs out first
    Path("net.prototxt").write_text(layers)
    limit = "import resource; resource.setrlimit(resource.RLIMIT_AS, (6 << 30, 6 << 30))\n"
    printed = python(limit + "import minicaffe; minicaffe.Net('net.prototxt', 1).forward()")
    assert printed.splitlines()[-1].startswith("minicaffe.errors.")
    assert message in printed.splitlines()[-1]
