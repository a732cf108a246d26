"""The parts of pycaffe that are not `Net`, `Blob` or a solver."""
