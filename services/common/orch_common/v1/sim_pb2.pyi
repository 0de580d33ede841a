from orch_common.v1 import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Verdict(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    VERDICT_UNSPECIFIED: _ClassVar[Verdict]
    VERDICT_SUCCESS: _ClassVar[Verdict]
    VERDICT_FAILURE: _ClassVar[Verdict]
    VERDICT_VOID: _ClassVar[Verdict]
VERDICT_UNSPECIFIED: Verdict
VERDICT_SUCCESS: Verdict
VERDICT_FAILURE: Verdict
VERDICT_VOID: Verdict

class SimDescription(_message.Message):
    __slots__ = ("identity", "suites", "action", "state", "cameras", "control_hz", "deterministic", "physical", "workers", "max_episodes", "real_time", "any_camera_size", "heartbeat_s")
    IDENTITY_FIELD_NUMBER: _ClassVar[int]
    SUITES_FIELD_NUMBER: _ClassVar[int]
    ACTION_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    CAMERAS_FIELD_NUMBER: _ClassVar[int]
    CONTROL_HZ_FIELD_NUMBER: _ClassVar[int]
    DETERMINISTIC_FIELD_NUMBER: _ClassVar[int]
    PHYSICAL_FIELD_NUMBER: _ClassVar[int]
    WORKERS_FIELD_NUMBER: _ClassVar[int]
    MAX_EPISODES_FIELD_NUMBER: _ClassVar[int]
    REAL_TIME_FIELD_NUMBER: _ClassVar[int]
    ANY_CAMERA_SIZE_FIELD_NUMBER: _ClassVar[int]
    HEARTBEAT_S_FIELD_NUMBER: _ClassVar[int]
    identity: _common_pb2.Identity
    suites: _containers.RepeatedCompositeFieldContainer[Suite]
    action: _common_pb2.ActionSpec
    state: _common_pb2.StateSpec
    cameras: _containers.RepeatedCompositeFieldContainer[_common_pb2.Camera]
    control_hz: float
    deterministic: bool
    physical: bool
    workers: int
    max_episodes: int
    real_time: bool
    any_camera_size: bool
    heartbeat_s: float
    def __init__(self, identity: _Optional[_Union[_common_pb2.Identity, _Mapping]] = ..., suites: _Optional[_Iterable[_Union[Suite, _Mapping]]] = ..., action: _Optional[_Union[_common_pb2.ActionSpec, _Mapping]] = ..., state: _Optional[_Union[_common_pb2.StateSpec, _Mapping]] = ..., cameras: _Optional[_Iterable[_Union[_common_pb2.Camera, _Mapping]]] = ..., control_hz: _Optional[float] = ..., deterministic: bool = ..., physical: bool = ..., workers: _Optional[int] = ..., max_episodes: _Optional[int] = ..., real_time: bool = ..., any_camera_size: bool = ..., heartbeat_s: _Optional[float] = ...) -> None: ...

class Suite(_message.Message):
    __slots__ = ("name", "tasks", "max_steps", "episodes", "settle_steps")
    NAME_FIELD_NUMBER: _ClassVar[int]
    TASKS_FIELD_NUMBER: _ClassVar[int]
    MAX_STEPS_FIELD_NUMBER: _ClassVar[int]
    EPISODES_FIELD_NUMBER: _ClassVar[int]
    SETTLE_STEPS_FIELD_NUMBER: _ClassVar[int]
    name: str
    tasks: _containers.RepeatedCompositeFieldContainer[Task]
    max_steps: int
    episodes: int
    settle_steps: int
    def __init__(self, name: _Optional[str] = ..., tasks: _Optional[_Iterable[_Union[Task, _Mapping]]] = ..., max_steps: _Optional[int] = ..., episodes: _Optional[int] = ..., settle_steps: _Optional[int] = ...) -> None: ...

class Task(_message.Message):
    __slots__ = ("name", "instruction", "initial_states", "max_steps")
    NAME_FIELD_NUMBER: _ClassVar[int]
    INSTRUCTION_FIELD_NUMBER: _ClassVar[int]
    INITIAL_STATES_FIELD_NUMBER: _ClassVar[int]
    MAX_STEPS_FIELD_NUMBER: _ClassVar[int]
    name: str
    instruction: str
    initial_states: int
    max_steps: int
    def __init__(self, name: _Optional[str] = ..., instruction: _Optional[str] = ..., initial_states: _Optional[int] = ..., max_steps: _Optional[int] = ...) -> None: ...

class EpisodeRequest(_message.Message):
    __slots__ = ("reset", "step", "finish", "heartbeat")
    RESET_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    FINISH_FIELD_NUMBER: _ClassVar[int]
    HEARTBEAT_FIELD_NUMBER: _ClassVar[int]
    reset: Reset
    step: Step
    finish: Finish
    heartbeat: Heartbeat
    def __init__(self, reset: _Optional[_Union[Reset, _Mapping]] = ..., step: _Optional[_Union[Step, _Mapping]] = ..., finish: _Optional[_Union[Finish, _Mapping]] = ..., heartbeat: _Optional[_Union[Heartbeat, _Mapping]] = ...) -> None: ...

class EpisodeResponse(_message.Message):
    __slots__ = ("started", "stepped", "finished")
    STARTED_FIELD_NUMBER: _ClassVar[int]
    STEPPED_FIELD_NUMBER: _ClassVar[int]
    FINISHED_FIELD_NUMBER: _ClassVar[int]
    started: Started
    stepped: Stepped
    finished: Finished
    def __init__(self, started: _Optional[_Union[Started, _Mapping]] = ..., stepped: _Optional[_Union[Stepped, _Mapping]] = ..., finished: _Optional[_Union[Finished, _Mapping]] = ...) -> None: ...

class Reset(_message.Message):
    __slots__ = ("suite", "task_id", "init_index", "seed", "cameras", "compression", "max_steps")
    SUITE_FIELD_NUMBER: _ClassVar[int]
    TASK_ID_FIELD_NUMBER: _ClassVar[int]
    INIT_INDEX_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    CAMERAS_FIELD_NUMBER: _ClassVar[int]
    COMPRESSION_FIELD_NUMBER: _ClassVar[int]
    MAX_STEPS_FIELD_NUMBER: _ClassVar[int]
    suite: str
    task_id: int
    init_index: int
    seed: int
    cameras: _containers.RepeatedCompositeFieldContainer[_common_pb2.Camera]
    compression: _common_pb2.Compression
    max_steps: int
    def __init__(self, suite: _Optional[str] = ..., task_id: _Optional[int] = ..., init_index: _Optional[int] = ..., seed: _Optional[int] = ..., cameras: _Optional[_Iterable[_Union[_common_pb2.Camera, _Mapping]]] = ..., compression: _Optional[_Union[_common_pb2.Compression, str]] = ..., max_steps: _Optional[int] = ...) -> None: ...

class Snapshot(_message.Message):
    __slots__ = ("observation", "time", "goals", "sim_state")
    OBSERVATION_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    GOALS_FIELD_NUMBER: _ClassVar[int]
    SIM_STATE_FIELD_NUMBER: _ClassVar[int]
    observation: _common_pb2.Observation
    time: float
    goals: _containers.RepeatedScalarFieldContainer[bool]
    sim_state: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, observation: _Optional[_Union[_common_pb2.Observation, _Mapping]] = ..., time: _Optional[float] = ..., goals: _Optional[_Iterable[bool]] = ..., sim_state: _Optional[_Iterable[float]] = ...) -> None: ...

class Goal(_message.Message):
    __slots__ = ("predicate", "arguments")
    PREDICATE_FIELD_NUMBER: _ClassVar[int]
    ARGUMENTS_FIELD_NUMBER: _ClassVar[int]
    predicate: str
    arguments: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, predicate: _Optional[str] = ..., arguments: _Optional[_Iterable[str]] = ...) -> None: ...

class Started(_message.Message):
    __slots__ = ("identity", "snapshot", "start_hash", "layout", "goals")
    IDENTITY_FIELD_NUMBER: _ClassVar[int]
    SNAPSHOT_FIELD_NUMBER: _ClassVar[int]
    START_HASH_FIELD_NUMBER: _ClassVar[int]
    LAYOUT_FIELD_NUMBER: _ClassVar[int]
    GOALS_FIELD_NUMBER: _ClassVar[int]
    identity: _common_pb2.Identity
    snapshot: Snapshot
    start_hash: str
    layout: _common_pb2.Layout
    goals: _containers.RepeatedCompositeFieldContainer[Goal]
    def __init__(self, identity: _Optional[_Union[_common_pb2.Identity, _Mapping]] = ..., snapshot: _Optional[_Union[Snapshot, _Mapping]] = ..., start_hash: _Optional[str] = ..., layout: _Optional[_Union[_common_pb2.Layout, _Mapping]] = ..., goals: _Optional[_Iterable[_Union[Goal, _Mapping]]] = ...) -> None: ...

class Step(_message.Message):
    __slots__ = ("actions", "delay_s")
    ACTIONS_FIELD_NUMBER: _ClassVar[int]
    DELAY_S_FIELD_NUMBER: _ClassVar[int]
    actions: _containers.RepeatedCompositeFieldContainer[_common_pb2.Value]
    delay_s: float
    def __init__(self, actions: _Optional[_Iterable[_Union[_common_pb2.Value, _Mapping]]] = ..., delay_s: _Optional[float] = ...) -> None: ...

class Transition(_message.Message):
    __slots__ = ("snapshot", "reward", "done", "info")
    SNAPSHOT_FIELD_NUMBER: _ClassVar[int]
    REWARD_FIELD_NUMBER: _ClassVar[int]
    DONE_FIELD_NUMBER: _ClassVar[int]
    INFO_FIELD_NUMBER: _ClassVar[int]
    snapshot: Snapshot
    reward: float
    done: bool
    info: str
    def __init__(self, snapshot: _Optional[_Union[Snapshot, _Mapping]] = ..., reward: _Optional[float] = ..., done: bool = ..., info: _Optional[str] = ...) -> None: ...

class Stepped(_message.Message):
    __slots__ = ("transitions",)
    TRANSITIONS_FIELD_NUMBER: _ClassVar[int]
    transitions: _containers.RepeatedCompositeFieldContainer[Transition]
    def __init__(self, transitions: _Optional[_Iterable[_Union[Transition, _Mapping]]] = ...) -> None: ...

class Finish(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Heartbeat(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Finished(_message.Message):
    __slots__ = ("snapshot", "verdict", "success_after_settling", "note", "videos", "physics_s", "rendering_s")
    class VideosEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: bytes
        def __init__(self, key: _Optional[str] = ..., value: _Optional[bytes] = ...) -> None: ...
    SNAPSHOT_FIELD_NUMBER: _ClassVar[int]
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    SUCCESS_AFTER_SETTLING_FIELD_NUMBER: _ClassVar[int]
    NOTE_FIELD_NUMBER: _ClassVar[int]
    VIDEOS_FIELD_NUMBER: _ClassVar[int]
    PHYSICS_S_FIELD_NUMBER: _ClassVar[int]
    RENDERING_S_FIELD_NUMBER: _ClassVar[int]
    snapshot: Snapshot
    verdict: Verdict
    success_after_settling: bool
    note: str
    videos: _containers.ScalarMap[str, bytes]
    physics_s: float
    rendering_s: float
    def __init__(self, snapshot: _Optional[_Union[Snapshot, _Mapping]] = ..., verdict: _Optional[_Union[Verdict, str]] = ..., success_after_settling: bool = ..., note: _Optional[str] = ..., videos: _Optional[_Mapping[str, bytes]] = ..., physics_s: _Optional[float] = ..., rendering_s: _Optional[float] = ...) -> None: ...

class SimState(_message.Message):
    __slots__ = ("values",)
    VALUES_FIELD_NUMBER: _ClassVar[int]
    values: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, values: _Optional[_Iterable[float]] = ...) -> None: ...

class RenderRequest(_message.Message):
    __slots__ = ("reset", "states")
    RESET_FIELD_NUMBER: _ClassVar[int]
    STATES_FIELD_NUMBER: _ClassVar[int]
    reset: Reset
    states: _containers.RepeatedCompositeFieldContainer[SimState]
    def __init__(self, reset: _Optional[_Union[Reset, _Mapping]] = ..., states: _Optional[_Iterable[_Union[SimState, _Mapping]]] = ...) -> None: ...

class RenderResponse(_message.Message):
    __slots__ = ("images",)
    class ImagesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _common_pb2.Image
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_common_pb2.Image, _Mapping]] = ...) -> None: ...
    IMAGES_FIELD_NUMBER: _ClassVar[int]
    images: _containers.MessageMap[str, _common_pb2.Image]
    def __init__(self, images: _Optional[_Mapping[str, _common_pb2.Image]] = ...) -> None: ...
