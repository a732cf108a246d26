import os

import pytest

import minicaffe
from minicaffe.device import choice
from minicaffe.glog import logger
from tests.support.devices import FAMILIES, device_for

# The tests start hundreds of processes, and each would compile the package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


@pytest.fixture(autouse=True)
def seeded():
    minicaffe.set_random_seed(1)


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def log(caplog):
    """pytest's `caplog`, listening to minicaffe's logger."""
    logger.addHandler(caplog.handler)
    yield caplog
    logger.removeHandler(caplog.handler)


@pytest.fixture(params=FAMILIES)
def family(request, monkeypatch):
    """Runs a test on every kind of kernel."""
    monkeypatch.setattr(choice, "_current", device_for(request.param))
    return request.param


@pytest.fixture
def gpu(monkeypatch):
    """The device with the GPU's kernels and a memory of its own, as the only one that is open."""
    device = device_for("gpu")
    monkeypatch.setattr(choice, "_current", device)
    monkeypatch.setattr(choice, "_opened", {device.handle: device})
    return device
