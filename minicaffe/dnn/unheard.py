"""Finds the layer classes that a script gave to OpenCV before we could listen.

OpenCV has no call that lists them. So it is asked to make a layer, and we watch what it calls.
"""

import inspect
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from types import FrameType, ModuleType

import numpy as np

from minicaffe.errors import UsageError
from minicaffe.proto.caffe_pb2 import LayerParameter, NetParameter

_MARK = "getMemoryShapes"  # a method that every such class has


def classes_for(types: Iterable[str]) -> dict[str, type]:
    cv2 = sys.modules.get("cv2")
    calls: dict[str, FrameType] = {}
    if hasattr(cv2, "dnn_registerLayer") and _has_any_layer_class():
        for name in types:
            # In a thread, whose profiler is not the script's.
            thread = threading.Thread(target=_watch_making, args=(cv2, name, calls))
            thread.start()
            thread.join()
    return {name: _class_called(name, frame) for name, frame in calls.items()}


def _class_called(name: str, frame: FrameType) -> type:
    """Only a plain `__init__(self, params, blobs)` shows all that we need to call it again."""
    names, more, keywords, values = inspect.getargvalues(frame)
    if frame.f_code.co_name == "__init__" and len(names) == 3 and not (more or keywords):
        return type(values[names[0]])
    raise UsageError(
        f'OpenCV has a layer for the type "{name}" that minicaffe did not see being registered. '
        "Import minicaffe before that, or register it with minicaffe.dnn.registerLayer."
    )


def _has_any_layer_class() -> bool:
    classes = [object]
    for cls in classes:  # which grows
        classes += type.__subclasses__(cls)
    return any(_MARK in vars(cls) for cls in classes)


def _watch_making(cv2: ModuleType, name: str, calls: dict[str, FrameType]) -> None:
    def intercept(frame: FrameType, event: str, _: object) -> None:
        # A layer's maker gets a dict of options, which `*args` may hold. Others, such as a
        # finaliser or the script's handler of OpenCV's errors, do not.
        given = list(frame.f_locals.values())
        given += [item for value in given if type(value) is tuple for item in value]
        if event == "call" and dict in map(type, given):
            calls[name] = frame
            raise InterruptedError  # it must not run on these empty options

    with suppress(cv2.error):  # also for a type that OpenCV lacks, or cannot make without options
        if cv2.__version__.startswith(("3.", "4.")):  # most of which have no addLayer
            text = str(NetParameter(layer=[LayerParameter(name="probe", type=name)]))
            net = cv2.dnn.readNetFromCaffe(np.frombuffer(text.encode(), np.uint8))
        else:
            net = cv2.dnn.Net()
            net.addLayer("probe", name, cv2.CV_32F, {})
        sys.setprofile(intercept)
        net.getLayer(1)
