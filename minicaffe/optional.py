"""Optional packages, loaded on first use."""

import importlib
from types import ModuleType

from minicaffe.errors import MissingExtraError


def require(module: str, extra: str, purpose: str) -> ModuleType:
    """Import `module`, or say which extra provides it. `purpose` is what needs it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f'{purpose} needs the package "{module}" ({error}). '
            f'Install it with: pip install "minicaffe[{extra}]"'
        ) from error
