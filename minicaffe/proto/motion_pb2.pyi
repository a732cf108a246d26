from minicaffe.proto import common_pb2 as _common_pb2
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar

DESCRIPTOR: _descriptor.FileDescriptor

class CorrelationParameter(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class DeformableConvolutionParameter(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class DownsampleParameter(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ExpMaxParameter(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class FlowWarpParameter(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class PoolingNDParameter(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ResampleParameter(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...
