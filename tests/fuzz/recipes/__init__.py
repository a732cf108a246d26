"""For each layer type, how to add one with random, valid options to a growing net.

A recipe gets the `GrowingNet`, a type, and the name and shape of a blob. It adds nothing if that is
no fit. The forks' modules are named as in tests/support/forks/.
"""

import importlib
import pkgutil

from tests.fuzz.recipes import bvlc
from tests.fuzz.recipes.table import RECIPES

for module in pkgutil.iter_modules(__path__, f"{__name__}."):
    importlib.import_module(module.name)

CAFFE_KINDS = [kind for kind, each in RECIPES.items() if each.add.__module__ == bvlc.__name__]
FORK_KINDS = [kind for kind in RECIPES if kind not in CAFFE_KINDS]

WITHOUT_RECIPE = {
    "Input": "every net starts with one",
    "Python": "its code is the user's; planned_nets.py has one",
    "HDF5Output": "it writes a file, and has no top",
    **dict.fromkeys(
        ["AnnotatedData", "Data", "DummyData", "HDF5Data", "ImageData", "MemoryData", "WindowData"],
        "it makes its own values, and a script must be able to set them",
    ),
}
