"""Export to PyTorch: a table of converters keyed by layer type, a family to a module.

`helpers/` holds the code that exported programs are given. It imports torch, so it is no package:
it is only ever read as text.
"""

from minicaffe.convert.torch.model import export_torch
from minicaffe.resources import import_all

import_all(__name__)

__all__ = ["export_torch"]
