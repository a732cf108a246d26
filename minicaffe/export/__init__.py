"""Export to ONNX: a table of converters keyed by layer type, a family to a module."""

__all__: list[str] = []
