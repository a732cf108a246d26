"""What `import cv2` finds under `minicaffe python`: OpenCV, with a reader for Caffe's files."""

import contextlib
import importlib
import sys
from pathlib import Path

_path = sys.path[:]
sys.path[:] = [folder for folder in _path if Path(folder) != Path(__file__).parent]
del sys.modules["cv2"]
try:
    _real = importlib.import_module("cv2")  # which takes this module's place
finally:
    sys.path[:] = _path

with contextlib.suppress(ImportError):  # the script may have started another Python
    from minicaffe.dnn.restore import restore_reader

    restore_reader(_real)
