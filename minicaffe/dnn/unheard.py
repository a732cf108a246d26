"""Finds the layer classes that a script gave to OpenCV before we could listen.

OpenCV has no call that lists them. So it is asked to make a layer, and we watch what it calls.
"""

import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from types import FrameType, ModuleType

import numpy as np

from minicaffe.proto.caffe_pb2 import LayerParameter, NetParameter

_MARK = "getMemoryShapes"  # a method that every such class has


def classes_for(types: Iterable[str]) -> dict[str, type]:
    cv2 = sys.modules.get("cv2")
    found: dict[str, type] = {}
    if hasattr(cv2, "dnn_registerLayer") and _has_any_layer_class():
        for name in types:
            # In a thread, whose profiler is not the script's.
            thread = threading.Thread(target=_watch_making, args=(cv2, name, found))
            thread.start()
            thread.join()
    return found


def _has_any_layer_class() -> bool:
    classes = [object]
    for cls in classes:  # which grows
        classes += type.__subclasses__(cls)
    return any(_MARK in vars(cls) for cls in classes)


def _watch_making(cv2: ModuleType, name: str, found: dict[str, type]) -> None:
    def intercept(frame: FrameType, event: str, _: object) -> None:
        for cls in map(type, frame.f_locals.values()):
            if event == "call" and hasattr(cls, _MARK):
                found[name] = cls
                raise InterruptedError  # its `__init__` must not run on these empty options

    with suppress(cv2.error):  # also for a type that OpenCV lacks, or cannot make without options
        if cv2.__version__.startswith(("3.", "4.")):  # most of which have no addLayer
            text = str(NetParameter(layer=[LayerParameter(name="probe", type=name)]))
            net = cv2.dnn.readNetFromCaffe(np.frombuffer(text.encode(), np.uint8))
        else:
            net = cv2.dnn.Net()
            net.addLayer("probe", name, cv2.CV_32F, {})
        sys.setprofile(intercept)
        net.getLayer(1)
