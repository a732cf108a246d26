from minicaffe.proto import annotations_pb2 as _annotations_pb2
from minicaffe.proto import detection_pb2 as _detection_pb2
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar

DESCRIPTOR: _descriptor.FileDescriptor

class DetectionEvaluateParameter(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class MultiBoxLossParameter(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...
