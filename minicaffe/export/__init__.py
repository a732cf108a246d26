"""Export to ONNX: a table of converters keyed by layer type, a family to a module."""

from minicaffe.export import activations, detection, layout, linear, normalisation, pooling  # noqa: F401
from minicaffe.export.model import export_onnx

__all__ = ["export_onnx"]
