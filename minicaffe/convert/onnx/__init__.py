"""Export to ONNX: a table of converters keyed by layer type, a family to a module."""

from minicaffe.convert.onnx.model import export_onnx
from minicaffe.resources import import_all

import_all(__name__)

__all__ = ["export_onnx"]
