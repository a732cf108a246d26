from minicaffe.proto import common_pb2 as _common_pb2
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class CenterLossParameter(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class CosinAddmParameter(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class FocalLossParameter(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class LabelSpecificAddParameter(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class MarginInnerProductParameter(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class NormalizeParameter(_message.Message):
    __slots__ = ("across_spatial", "scale_filler", "channel_shared", "eps")
    ACROSS_SPATIAL_FIELD_NUMBER: _ClassVar[int]
    SCALE_FILLER_FIELD_NUMBER: _ClassVar[int]
    CHANNEL_SHARED_FIELD_NUMBER: _ClassVar[int]
    EPS_FIELD_NUMBER: _ClassVar[int]
    across_spatial: bool
    scale_filler: _common_pb2.FillerParameter
    channel_shared: bool
    eps: float
    def __init__(self, across_spatial: bool = ..., scale_filler: _Optional[_Union[_common_pb2.FillerParameter, _Mapping]] = ..., channel_shared: bool = ..., eps: _Optional[float] = ...) -> None: ...

class SmoothL1LossParameter(_message.Message):
    __slots__ = ("sigma",)
    SIGMA_FIELD_NUMBER: _ClassVar[int]
    sigma: float
    def __init__(self, sigma: _Optional[float] = ...) -> None: ...

class TripletLossParameter(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class UnitNormParameter(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...
