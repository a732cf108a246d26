import shlex

import pytest

from minicaffe.cli import main


@pytest.fixture
def cli(here, capsys, log):
    """Run a command line in an empty folder, check its status, and return all that it printed."""
    log.set_level("INFO", "minicaffe")

    def run(line, status=0):
        found = main(shlex.split(line))
        printed = "".join(capsys.readouterr())
        assert found == status, printed
        return printed

    return run
