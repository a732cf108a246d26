"""Which kernels a seed runs on, and the command line that plays more seeds than the suite does."""

import sys
import tempfile
import traceback
from pathlib import Path
from unittest import mock

from minicaffe.device import choice
from minicaffe.glog import logger
from tests.support.devices import device_for


def on_family(seed):
    family = ("cpu16", "cpu8", "cpu16", "gpu", "cpu8")[seed % 5]
    return mock.patch.object(choice, "_current", device_for(family))


def play_seeds(run_seed):
    """Play the seeds from FIRST to before STOP, and print the net of each that fails."""
    logger.setLevel("ERROR")
    for seed in range(*map(int, sys.argv[1:])):
        with tempfile.TemporaryDirectory() as folder:
            try:
                run_seed(seed, Path(folder))
            except Exception:
                nets = [path.read_text() for path in Path(folder).glob("net.prototxt")]
                print(f"seed {seed}", traceback.format_exc(), *nets, sep="\n", flush=True)
        print(seed, end="\r", file=sys.stderr)
