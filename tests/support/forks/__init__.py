"""Small uses of the forks' layers, and their references, a family to a module."""

import importlib
import pkgutil

FORKS = [
    case
    for module in pkgutil.iter_modules(__path__, f"{__name__}.")
    for case in importlib.import_module(module.name).CASES
]
