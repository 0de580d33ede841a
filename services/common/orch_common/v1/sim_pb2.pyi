from collections.abc import Iterable as _Iterable
from collections.abc import Mapping as _Mapping
from typing import ClassVar as _ClassVar

from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper

from orch_common.v1 import common_pb2 as _common_pb2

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
    __slots__ = (
        "action",
        "any_camera_size",
        "cameras",
        "control_hz",
        "deterministic",
        "heartbeat_s",
        "identity",
        "max_episodes",
        "physical",
        "real_time",
        "state",
        "suites",
        "workers",
    )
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
    def __init__(
        self,
        identity: _common_pb2.Identity | _Mapping | None = ...,
        suites: _Iterable[Suite | _Mapping] | None = ...,
        action: _common_pb2.ActionSpec | _Mapping | None = ...,
        state: _common_pb2.StateSpec | _Mapping | None = ...,
        cameras: _Iterable[_common_pb2.Camera | _Mapping] | None = ...,
        control_hz: float | None = ...,
        deterministic: bool = ...,
        physical: bool = ...,
        workers: int | None = ...,
        max_episodes: int | None = ...,
        real_time: bool = ...,
        any_camera_size: bool = ...,
        heartbeat_s: float | None = ...,
    ) -> None: ...

class Suite(_message.Message):
    __slots__ = ("episodes", "max_steps", "name", "settle_steps", "tasks")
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
    def __init__(
        self,
        name: str | None = ...,
        tasks: _Iterable[Task | _Mapping] | None = ...,
        max_steps: int | None = ...,
        episodes: int | None = ...,
        settle_steps: int | None = ...,
    ) -> None: ...

class Task(_message.Message):
    __slots__ = ("initial_states", "instruction", "max_steps", "name")
    NAME_FIELD_NUMBER: _ClassVar[int]
    INSTRUCTION_FIELD_NUMBER: _ClassVar[int]
    INITIAL_STATES_FIELD_NUMBER: _ClassVar[int]
    MAX_STEPS_FIELD_NUMBER: _ClassVar[int]
    name: str
    instruction: str
    initial_states: int
    max_steps: int
    def __init__(
        self,
        name: str | None = ...,
        instruction: str | None = ...,
        initial_states: int | None = ...,
        max_steps: int | None = ...,
    ) -> None: ...

class EpisodeRequest(_message.Message):
    __slots__ = ("finish", "heartbeat", "reset", "step")
    RESET_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    FINISH_FIELD_NUMBER: _ClassVar[int]
    HEARTBEAT_FIELD_NUMBER: _ClassVar[int]
    reset: Reset
    step: Step
    finish: Finish
    heartbeat: Heartbeat
    def __init__(
        self,
        reset: Reset | _Mapping | None = ...,
        step: Step | _Mapping | None = ...,
        finish: Finish | _Mapping | None = ...,
        heartbeat: Heartbeat | _Mapping | None = ...,
    ) -> None: ...

class EpisodeResponse(_message.Message):
    __slots__ = ("finished", "started", "stepped")
    STARTED_FIELD_NUMBER: _ClassVar[int]
    STEPPED_FIELD_NUMBER: _ClassVar[int]
    FINISHED_FIELD_NUMBER: _ClassVar[int]
    started: Started
    stepped: Stepped
    finished: Finished
    def __init__(
        self,
        started: Started | _Mapping | None = ...,
        stepped: Stepped | _Mapping | None = ...,
        finished: Finished | _Mapping | None = ...,
    ) -> None: ...

class Reset(_message.Message):
    __slots__ = ("cameras", "compression", "init_index", "max_steps", "seed", "suite", "task_id")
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
    def __init__(
        self,
        suite: str | None = ...,
        task_id: int | None = ...,
        init_index: int | None = ...,
        seed: int | None = ...,
        cameras: _Iterable[_common_pb2.Camera | _Mapping] | None = ...,
        compression: _common_pb2.Compression | str | None = ...,
        max_steps: int | None = ...,
    ) -> None: ...

class Snapshot(_message.Message):
    __slots__ = ("goals", "observation", "sim_state", "time")
    OBSERVATION_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    GOALS_FIELD_NUMBER: _ClassVar[int]
    SIM_STATE_FIELD_NUMBER: _ClassVar[int]
    observation: _common_pb2.Observation
    time: float
    goals: _containers.RepeatedScalarFieldContainer[bool]
    sim_state: _containers.RepeatedScalarFieldContainer[float]
    def __init__(
        self,
        observation: _common_pb2.Observation | _Mapping | None = ...,
        time: float | None = ...,
        goals: _Iterable[bool] | None = ...,
        sim_state: _Iterable[float] | None = ...,
    ) -> None: ...

class Goal(_message.Message):
    __slots__ = ("arguments", "predicate")
    PREDICATE_FIELD_NUMBER: _ClassVar[int]
    ARGUMENTS_FIELD_NUMBER: _ClassVar[int]
    predicate: str
    arguments: _containers.RepeatedScalarFieldContainer[str]
    def __init__(
        self, predicate: str | None = ..., arguments: _Iterable[str] | None = ...
    ) -> None: ...

class Started(_message.Message):
    __slots__ = ("goals", "identity", "layout", "snapshot", "start_hash")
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
    def __init__(
        self,
        identity: _common_pb2.Identity | _Mapping | None = ...,
        snapshot: Snapshot | _Mapping | None = ...,
        start_hash: str | None = ...,
        layout: _common_pb2.Layout | _Mapping | None = ...,
        goals: _Iterable[Goal | _Mapping] | None = ...,
    ) -> None: ...

class Step(_message.Message):
    __slots__ = ("actions", "delay_s")
    ACTIONS_FIELD_NUMBER: _ClassVar[int]
    DELAY_S_FIELD_NUMBER: _ClassVar[int]
    actions: _containers.RepeatedCompositeFieldContainer[_common_pb2.Value]
    delay_s: float
    def __init__(
        self,
        actions: _Iterable[_common_pb2.Value | _Mapping] | None = ...,
        delay_s: float | None = ...,
    ) -> None: ...

class Transition(_message.Message):
    __slots__ = ("done", "info", "reward", "snapshot")
    SNAPSHOT_FIELD_NUMBER: _ClassVar[int]
    REWARD_FIELD_NUMBER: _ClassVar[int]
    DONE_FIELD_NUMBER: _ClassVar[int]
    INFO_FIELD_NUMBER: _ClassVar[int]
    snapshot: Snapshot
    reward: float
    done: bool
    info: str
    def __init__(
        self,
        snapshot: Snapshot | _Mapping | None = ...,
        reward: float | None = ...,
        done: bool = ...,
        info: str | None = ...,
    ) -> None: ...

class Stepped(_message.Message):
    __slots__ = ("transitions",)
    TRANSITIONS_FIELD_NUMBER: _ClassVar[int]
    transitions: _containers.RepeatedCompositeFieldContainer[Transition]
    def __init__(self, transitions: _Iterable[Transition | _Mapping] | None = ...) -> None: ...

class Finish(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Heartbeat(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Finished(_message.Message):
    __slots__ = ("note", "snapshot", "success_after_settling", "verdict", "videos")
    class VideosEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: bytes
        def __init__(self, key: str | None = ..., value: bytes | None = ...) -> None: ...

    SNAPSHOT_FIELD_NUMBER: _ClassVar[int]
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    SUCCESS_AFTER_SETTLING_FIELD_NUMBER: _ClassVar[int]
    NOTE_FIELD_NUMBER: _ClassVar[int]
    VIDEOS_FIELD_NUMBER: _ClassVar[int]
    snapshot: Snapshot
    verdict: Verdict
    success_after_settling: bool
    note: str
    videos: _containers.ScalarMap[str, bytes]
    def __init__(
        self,
        snapshot: Snapshot | _Mapping | None = ...,
        verdict: Verdict | str | None = ...,
        success_after_settling: bool = ...,
        note: str | None = ...,
        videos: _Mapping[str, bytes] | None = ...,
    ) -> None: ...

class SimState(_message.Message):
    __slots__ = ("values",)
    VALUES_FIELD_NUMBER: _ClassVar[int]
    values: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, values: _Iterable[float] | None = ...) -> None: ...

class RenderRequest(_message.Message):
    __slots__ = ("reset", "states")
    RESET_FIELD_NUMBER: _ClassVar[int]
    STATES_FIELD_NUMBER: _ClassVar[int]
    reset: Reset
    states: _containers.RepeatedCompositeFieldContainer[SimState]
    def __init__(
        self,
        reset: Reset | _Mapping | None = ...,
        states: _Iterable[SimState | _Mapping] | None = ...,
    ) -> None: ...

class RenderResponse(_message.Message):
    __slots__ = ("images",)
    class ImagesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _common_pb2.Image
        def __init__(
            self, key: str | None = ..., value: _common_pb2.Image | _Mapping | None = ...
        ) -> None: ...

    IMAGES_FIELD_NUMBER: _ClassVar[int]
    images: _containers.MessageMap[str, _common_pb2.Image]
    def __init__(self, images: _Mapping[str, _common_pb2.Image] | None = ...) -> None: ...
