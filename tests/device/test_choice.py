"""Machines with several drivers, some of them bad. The devices are mocks unless a test says not."""

import os
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from minicaffe.cli import main
from minicaffe.device import binaries, cards, choice, current, drivers, probe
from minicaffe.errors import DeviceError, UsageError
from minicaffe.solvers.trainers import gpu_numbers

CPU, GPU, ACCELERATOR = 2, 4, 8


class Platform:
    def __init__(self, name, *devices):
        self.name, self.version, self.devices = name, f"OpenCL 3.0 {name}", devices
        for device in devices:
            device.platform = self

    def get_devices(self):
        return self.devices


class Handle:
    version, opencl_c_version, driver_version, vendor = "OpenCL 3.0", "OpenCL C 1.2", "1", "Maker"
    type, vendor_id, compiler_available, host_unified_memory = GPU, 1, True, False
    max_compute_units = max_clock_frequency = max_work_group_size = 1
    global_mem_size = max_mem_alloc_size = local_mem_size = 1 << 20
    problem = None

    def __init__(self, name, bus=None, domain=0, extensions="cl_khr_pci_bus_info", **facts):
        self.name, self.extensions = name, "" if bus is None else extensions
        self.answers = {
            0x410F: struct.pack("4I", domain, bus or 0, 0, 0),
            0x4037: struct.pack("I17x3B", 1, bus or 0, 0, 0),
        }
        vars(self).update(facts)


def cpu(**facts):
    return Platform("PoCL", Handle("Processor", type=CPU, **facts))


def clover():
    return Platform("Clover", Handle("Radeon", version="OpenCL 1.1 Mesa 25.0"))


def emulator():
    return Platform("Intel FPGA", Handle("Intel(R) FPGA Emulation Device", type=ACCELERATOR))


@pytest.fixture
def start(monkeypatch, tmp_path):
    """Begin as a new process would on a machine with these platforms. `tried` lists the trials."""

    def forget():
        drivers.devices.cache_clear()
        drivers._found.cache_clear()

    def begin(*platforms, wanted=""):
        forget()
        begin.tried = []
        monkeypatch.setattr(drivers.opencl(), "get_platforms", lambda: platforms)
        monkeypatch.setenv("MINICAFFE_DEVICE", wanted)
        for name, value in {"_current": None, "_index": None, "_prefer_cpu": False}.items():
            monkeypatch.setattr(choice, name, value)
        monkeypatch.setattr(choice, "_opened", {})

    monkeypatch.setattr(drivers, "cache_folder", lambda: tmp_path)
    monkeypatch.setattr(probe, "_try", lambda one: begin.tried.append(one.name) or one.problem)
    monkeypatch.setattr(cards, "_query", lambda one, fact, size: one.answers[fact])
    monkeypatch.setattr(choice, "Device", lambda handle: handle)
    yield begin
    monkeypatch.undo()
    forget()
    drivers.devices()


def test_clover_and_the_emulator_lose_to_a_cpu_without_a_trial(start, log, capsys):
    start(clover(), emulator(), cpu())
    assert (current().name, start.tried, gpu_numbers()) == ("Processor", ["Processor"], [])
    assert "OpenCL 1.1" in log.text
    assert "FPGA" not in log.text  # no one expects to run on it
    assert main(["device_query"]) == 0
    assert capsys.readouterr().out.count("Left out") == 2


@pytest.mark.parametrize(
    ("wanted", "cause"), [("clover", "needs 1.2"), ("gpu", "needs 1.2"), ("fpga", "emulator of")]
)
def test_choosing_an_unfit_device_names_the_cause(start, wanted, cause):
    start(clover(), emulator(), cpu(), wanted=wanted)
    with pytest.raises(DeviceError, match=cause):
        current()
    with pytest.raises(UsageError, match=cause):
        choice.set_device(1)
    start(clover(), emulator())
    with pytest.raises(DeviceError, match=cause):
        current()


def test_a_card_that_fails_is_tried_once_and_again_on_request(start, log):
    card = Handle("Card", problem="it gave a wrong result")
    machine = Platform("Maker", card), cpu()
    for tried in (["Card", "Processor"], []):
        log.clear()
        start(*machine)
        assert (current().name, start.tried) == ("Processor", tried)
        assert "it gave a wrong result" in log.text
    start(*machine)
    choice.set_device(0)
    with pytest.raises(DeviceError, match=r"Card .* it gave a wrong result"):
        current()
    card.problem = None
    for wanted, tried in (("0", ["Card"]), ("", [])):
        start(*machine, wanted=wanted)
        assert (current().name, start.tried) == ("Card", tried)


@pytest.mark.parametrize(
    ("problem", "driver"), [("clCreateContext failed: OUT_OF_RESOURCES", "1"), ("it hung", "2")]
)
def test_a_busy_card_and_a_new_driver_get_another_trial(start, problem, driver):
    card = Handle("Card", problem=problem)
    machine = Platform("Maker", card), cpu()
    start(*machine)
    assert current().name == "Processor"
    card.problem, card.driver_version = None, driver
    start(*machine)
    assert current() is card


def test_one_of_two_equal_cards_may_fail(start):
    good = Handle("Card")
    for _ in range(2):
        start(Platform("Maker", Handle("Card", problem="it hung"), good))
        assert current() is good


AMD = {"extensions": "cl_amd_device_attribute_query"}


@pytest.mark.parametrize(
    ("vendors", "mesas", "count"),
    [
        ([Handle("gfx1030", 200, **AMD)], [Handle("Radeon", 200, domain=1)], 1),
        ([Handle("Card", 1), Handle("Card", 2)], [Handle("Other", 2), Handle("Other", 1)], 2),
        ([Handle("Card"), Handle("Card")], [], 2),
        ([Handle("Card", 1), Handle("Card", 2)], [Handle("Card"), Handle("Card")], 2),
        ([Handle("Card", 1), Handle("Card", 1)], [], 2),  # two parts of one
        ([Handle("Card", 1)], [Handle("Card", 2)], 2),
        ([Handle("Card", 1)], [Handle("Card", 1, domain=1)], 2),
        ([Handle("Card")], [Handle("Other")], 2),
    ],
)
def test_a_card_counts_once(start, vendors, mesas, count):
    maker = Platform("Maker", *vendors)
    start(Platform("rusticl", *mesas), maker, maker, cpu())
    assert gpu_numbers() == list(range(count))
    assert current() is vendors[0]


def test_a_cards_second_driver_serves_by_name_or_when_the_first_fails(start):
    first, second = Handle("Card", 1, problem="it hung"), Handle("Card", 1)
    for wanted, tried in (("rusticl", ["Card"]), ("0", ["Card"]), ("", [])):
        start(Platform("Maker", first), Platform("rusticl", second), cpu(), wanted=wanted)
        assert (current(), start.tried) == (second, tried)


def test_the_real_loader_answers_queries():
    handle = current().handle
    assert cards._query(handle, 0x1001, 4) == struct.pack("I", handle.vendor_id)
    assert cards._query(handle, 0x7FFF, 4) == b""


def test_a_real_trial_gives_the_compilers_complaint(monkeypatch, tmp_path):
    handle = current().handle
    monkeypatch.setattr(drivers, "cache_folder", lambda: tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(binaries, "BUILD_OPTIONS", ["-Dchannel=int"])
        assert "BUILD_PROGRAM_FAILURE" in probe.problem_with(handle)
    assert "BUILD_PROGRAM_FAILURE" in probe.earlier_problem_with(handle)
    assert probe.problem_with(handle) is probe.earlier_problem_with(handle) is None


@pytest.mark.parametrize(
    ("facts", "script", "cure"),
    [
        ({"type": CPU, "version": "x86_64-generic"}, "kill -ABRT $$", "minicaffe[intel]"),
        ({"type": CPU}, "kill -ABRT $$", "apt install gcc"),
        ({}, "echo started; kill -ABRT $$", "update its driver"),
        ({}, "exec /bin/sleep 60", "did not finish"),
        ({}, "exit 2", None),  # it was no Python
    ],
)
def test_a_driver_that_aborts_or_hangs_is_explained(facts, script, cure, monkeypatch, tmp_path):
    (python := tmp_path / "python").write_text(f"#!/bin/sh\n{script}\n")
    python.chmod(0o700)
    monkeypatch.setattr(sys, "executable", str(python))
    monkeypatch.setattr(drivers, "cache_folder", lambda: tmp_path)
    monkeypatch.setattr(probe, "TIME_LIMIT", 0.1 if "sleep" in script else 60)
    monkeypatch.setenv("PATH", str(tmp_path))
    problem = probe.problem_with(Platform("PoCL", Handle("Chip", **facts)).devices[0])
    assert cure in problem if cure else problem is None


def test_intels_runtime_is_found_on_windows(monkeypatch, tmp_path):
    (folder := tmp_path / "Library/bin").mkdir(parents=True)
    (folder / "intelocl64.dll").touch()
    monkeypatch.setattr(os, "environ", {"PATH": "first"})
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    monkeypatch.setattr(sys, "platform", "win32")
    assert drivers._unlisted_drivers() == [str(folder / "intelocl64.dll")]
    path = f"first{os.pathsep}{folder}"
    assert os.environ == {"PATH": path, "CL_CONFIG_TBB_DLL_PATH": str(folder)}


SOURCE = "kernel void one(global const int *a, float b) {}"


class Renamed:
    """The real device, under the name of another driver."""

    def __init__(self, name, **facts):
        self.real, self.made_from = current(), []
        self.context, self.is_pocl = self.real.context, False
        self.handle = Platform(name, Handle("Card", native_vector_width_float=1, **facts)).devices[
            0
        ]
        self.cl = SimpleNamespace(**{**vars(self.real.cl), "Program": self.program})

    def program(self, context, *given):
        self.made_from.append("source" if len(given) == 1 else "binary")
        given = given if len(given) == 1 else ([self.real.handle], given[1])
        return self.real.cl.Program(context, *given)

    def build(self):
        parameters = binaries.build(self, SOURCE).parameters["one"]
        assert list(map(tuple, parameters)) == [("a", "int*", True), ("b", "float", False)]
        return self.made_from[-1]


def test_kernels_are_kept_until_the_file_is_damaged_or_the_driver_changes(monkeypatch, tmp_path):
    device = Renamed("AMD Accelerated Parallel Processing")
    monkeypatch.setattr(drivers, "cache_folder", lambda: tmp_path)
    assert [device.build(), device.build()] == ["source", "binary"]
    (path,) = tmp_path.iterdir()
    whole = path.read_bytes()
    for damaged in (b"", whole[:-100], whole[:-9] + bytes([whole[-9] ^ 1]) + whole[-8:]):
        path.write_bytes(damaged)
        assert [device.build(), device.build()] == ["source", "binary"]
    device.handle.driver_version = "2"
    assert device.build() == "source"


def test_kernels_are_not_kept_twice(monkeypatch, tmp_path):
    nvidia, pocl = Renamed("NVIDIA CUDA"), Renamed("Portable Computing Language")
    monkeypatch.setattr(drivers, "cache_folder", lambda: tmp_path)
    assert (nvidia.build(), pocl.build(), list(tmp_path.iterdir())) == ("source", "source", [])


def test_processes_that_store_one_kernel_leave_it_whole(tmp_path):
    script = (
        "import pathlib, sys\nfrom minicaffe.device import binaries\n"
        "path = pathlib.Path(sys.argv[1])\nfor _ in range(50):\n"
        "    binaries._store(path, sys.argv[2].encode() * 99999)\n    stored = path.read_bytes()\n"
        "    assert stored[:32] == binaries._checksum(path, stored[32:])"
    )
    commands = [[sys.executable, "-c", script, tmp_path / "kernels", text] for text in ("a", "bb")]
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(subprocess.call, commands)) == [0, 0]
    assert [path.name for path in tmp_path.iterdir()] == ["kernels"]
