"""What ships with the code: the folders beside it, and the modules that register themselves."""

import importlib
import pkgutil
import sys
from pathlib import Path

_PACKAGE = Path(__file__).parent
# Inside the package in a wheel, and next to it in a clone.
_ROOT = _PACKAGE if (_PACKAGE / "kernels_cl").is_dir() else _PACKAGE.parent

KERNELS = _ROOT / "kernels_cl"
MODELS = _ROOT / "models"


def import_all(package: str) -> None:
    """Import every module of a package and of those within it, so that each registers itself."""
    for module in pkgutil.walk_packages(sys.modules[package].__path__, f"{package}."):
        importlib.import_module(module.name)
