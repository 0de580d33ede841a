from orch_common.v1 import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class PolicyDescription(_message.Message):
    __slots__ = ("identity", "action", "state", "cameras", "control_hz", "deterministic", "privileged", "suites", "batch_size", "max_episodes", "one_suite_at_a_time")
    IDENTITY_FIELD_NUMBER: _ClassVar[int]
    ACTION_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    CAMERAS_FIELD_NUMBER: _ClassVar[int]
    CONTROL_HZ_FIELD_NUMBER: _ClassVar[int]
    DETERMINISTIC_FIELD_NUMBER: _ClassVar[int]
    PRIVILEGED_FIELD_NUMBER: _ClassVar[int]
    SUITES_FIELD_NUMBER: _ClassVar[int]
    BATCH_SIZE_FIELD_NUMBER: _ClassVar[int]
    MAX_EPISODES_FIELD_NUMBER: _ClassVar[int]
    ONE_SUITE_AT_A_TIME_FIELD_NUMBER: _ClassVar[int]
    identity: _common_pb2.Identity
    action: _common_pb2.ActionSpec
    state: _common_pb2.StateSpec
    cameras: _containers.RepeatedCompositeFieldContainer[_common_pb2.Camera]
    control_hz: float
    deterministic: bool
    privileged: bool
    suites: _containers.RepeatedScalarFieldContainer[str]
    batch_size: int
    max_episodes: int
    one_suite_at_a_time: bool
    def __init__(self, identity: _Optional[_Union[_common_pb2.Identity, _Mapping]] = ..., action: _Optional[_Union[_common_pb2.ActionSpec, _Mapping]] = ..., state: _Optional[_Union[_common_pb2.StateSpec, _Mapping]] = ..., cameras: _Optional[_Iterable[_Union[_common_pb2.Camera, _Mapping]]] = ..., control_hz: _Optional[float] = ..., deterministic: bool = ..., privileged: bool = ..., suites: _Optional[_Iterable[str]] = ..., batch_size: _Optional[int] = ..., max_episodes: _Optional[int] = ..., one_suite_at_a_time: bool = ...) -> None: ...

class ActRequest(_message.Message):
    __slots__ = ("start", "observation")
    START_FIELD_NUMBER: _ClassVar[int]
    OBSERVATION_FIELD_NUMBER: _ClassVar[int]
    start: Start
    observation: _common_pb2.Observation
    def __init__(self, start: _Optional[_Union[Start, _Mapping]] = ..., observation: _Optional[_Union[_common_pb2.Observation, _Mapping]] = ...) -> None: ...

class ActResponse(_message.Message):
    __slots__ = ("identity", "chunk")
    IDENTITY_FIELD_NUMBER: _ClassVar[int]
    CHUNK_FIELD_NUMBER: _ClassVar[int]
    identity: _common_pb2.Identity
    chunk: Chunk
    def __init__(self, identity: _Optional[_Union[_common_pb2.Identity, _Mapping]] = ..., chunk: _Optional[_Union[Chunk, _Mapping]] = ...) -> None: ...

class Start(_message.Message):
    __slots__ = ("instruction", "suite", "task_id", "init_index", "seed", "layout", "action")
    INSTRUCTION_FIELD_NUMBER: _ClassVar[int]
    SUITE_FIELD_NUMBER: _ClassVar[int]
    TASK_ID_FIELD_NUMBER: _ClassVar[int]
    INIT_INDEX_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    LAYOUT_FIELD_NUMBER: _ClassVar[int]
    ACTION_FIELD_NUMBER: _ClassVar[int]
    instruction: str
    suite: str
    task_id: int
    init_index: int
    seed: int
    layout: _common_pb2.Layout
    action: _common_pb2.ActionSpec
    def __init__(self, instruction: _Optional[str] = ..., suite: _Optional[str] = ..., task_id: _Optional[int] = ..., init_index: _Optional[int] = ..., seed: _Optional[int] = ..., layout: _Optional[_Union[_common_pb2.Layout, _Mapping]] = ..., action: _Optional[_Union[_common_pb2.ActionSpec, _Mapping]] = ...) -> None: ...

class Chunk(_message.Message):
    __slots__ = ("actions", "debug")
    ACTIONS_FIELD_NUMBER: _ClassVar[int]
    DEBUG_FIELD_NUMBER: _ClassVar[int]
    actions: _containers.RepeatedCompositeFieldContainer[_common_pb2.Value]
    debug: str
    def __init__(self, actions: _Optional[_Iterable[_Union[_common_pb2.Value, _Mapping]]] = ..., debug: _Optional[str] = ...) -> None: ...
