from orch_common.v1 import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class TtsDescription(_message.Message):
    __slots__ = ("identity", "voices")
    IDENTITY_FIELD_NUMBER: _ClassVar[int]
    VOICES_FIELD_NUMBER: _ClassVar[int]
    identity: _common_pb2.Identity
    voices: _containers.RepeatedCompositeFieldContainer[Voice]
    def __init__(self, identity: _Optional[_Union[_common_pb2.Identity, _Mapping]] = ..., voices: _Optional[_Iterable[_Union[Voice, _Mapping]]] = ...) -> None: ...

class Voice(_message.Message):
    __slots__ = ("name", "accent", "checkpoint")
    NAME_FIELD_NUMBER: _ClassVar[int]
    ACCENT_FIELD_NUMBER: _ClassVar[int]
    CHECKPOINT_FIELD_NUMBER: _ClassVar[int]
    name: str
    accent: str
    checkpoint: str
    def __init__(self, name: _Optional[str] = ..., accent: _Optional[str] = ..., checkpoint: _Optional[str] = ...) -> None: ...

class SynthesizeRequest(_message.Message):
    __slots__ = ("text", "voice")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    VOICE_FIELD_NUMBER: _ClassVar[int]
    text: str
    voice: str
    def __init__(self, text: _Optional[str] = ..., voice: _Optional[str] = ...) -> None: ...

class SynthesizeResponse(_message.Message):
    __slots__ = ("samples", "sample_rate", "identity")
    SAMPLES_FIELD_NUMBER: _ClassVar[int]
    SAMPLE_RATE_FIELD_NUMBER: _ClassVar[int]
    IDENTITY_FIELD_NUMBER: _ClassVar[int]
    samples: _common_pb2.Tensor
    sample_rate: int
    identity: _common_pb2.Identity
    def __init__(self, samples: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., sample_rate: _Optional[int] = ..., identity: _Optional[_Union[_common_pb2.Identity, _Mapping]] = ...) -> None: ...
