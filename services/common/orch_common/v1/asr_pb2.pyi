from orch_common.v1 import common_pb2 as _common_pb2
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class AsrDescription(_message.Message):
    __slots__ = ("identity", "model", "max_duration_s", "workers")
    IDENTITY_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    MAX_DURATION_S_FIELD_NUMBER: _ClassVar[int]
    WORKERS_FIELD_NUMBER: _ClassVar[int]
    identity: _common_pb2.Identity
    model: str
    max_duration_s: float
    workers: int
    def __init__(self, identity: _Optional[_Union[_common_pb2.Identity, _Mapping]] = ..., model: _Optional[str] = ..., max_duration_s: _Optional[float] = ..., workers: _Optional[int] = ...) -> None: ...

class TranscribeRequest(_message.Message):
    __slots__ = ("samples", "sample_rate")
    SAMPLES_FIELD_NUMBER: _ClassVar[int]
    SAMPLE_RATE_FIELD_NUMBER: _ClassVar[int]
    samples: _common_pb2.Tensor
    sample_rate: int
    def __init__(self, samples: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., sample_rate: _Optional[int] = ...) -> None: ...

class TranscribeResponse(_message.Message):
    __slots__ = ("text", "log_probability", "seconds", "identity")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    LOG_PROBABILITY_FIELD_NUMBER: _ClassVar[int]
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    IDENTITY_FIELD_NUMBER: _ClassVar[int]
    text: str
    log_probability: float
    seconds: float
    identity: _common_pb2.Identity
    def __init__(self, text: _Optional[str] = ..., log_probability: _Optional[float] = ..., seconds: _Optional[float] = ..., identity: _Optional[_Union[_common_pb2.Identity, _Mapping]] = ...) -> None: ...
