"""Import from ONNX: a table of converters keyed by operator, a family to a module."""

from minicaffe.convert.from_onnx.model import import_onnx
from minicaffe.resources import import_all

import_all(__name__)

__all__ = ["import_onnx"]
