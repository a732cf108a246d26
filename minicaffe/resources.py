"""The folders that ship beside the code: inside the package in a wheel, next to it in a clone."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE if (_PACKAGE / "kernels_cl").is_dir() else _PACKAGE.parent

KERNELS = _ROOT / "kernels_cl"
MODELS = _ROOT / "models"
