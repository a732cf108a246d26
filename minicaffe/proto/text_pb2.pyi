from minicaffe.proto import common_pb2 as _common_pb2
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar

DESCRIPTOR: _descriptor.FileDescriptor

class ContinuationIndicatorParameter(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class CTCDecoderParameter(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class CTCLossParameter(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class DenseBlockParameter(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class LabelsequenceAccuracyParameter(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class LstmParameter(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...
