import pytest

import minicaffe
from minicaffe.glog import logger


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
