"""Runs each op on every kind of kernel."""

import pytest

from minicaffe.device import choice
from tests.support.devices import FAMILIES, device_for


@pytest.fixture(params=FAMILIES)
def family(request, monkeypatch):
    monkeypatch.setattr(choice, "_current", device_for(request.param))
    return request.param
