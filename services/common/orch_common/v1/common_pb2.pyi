from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class DataType(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    DATA_TYPE_UNSPECIFIED: _ClassVar[DataType]
    DATA_TYPE_FLOAT64: _ClassVar[DataType]
    DATA_TYPE_FLOAT32: _ClassVar[DataType]
    DATA_TYPE_INT64: _ClassVar[DataType]
    DATA_TYPE_INT32: _ClassVar[DataType]
    DATA_TYPE_UINT8: _ClassVar[DataType]
    DATA_TYPE_BOOL: _ClassVar[DataType]
    DATA_TYPE_INT16: _ClassVar[DataType]

class Compression(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    COMPRESSION_UNSPECIFIED: _ClassVar[Compression]
    COMPRESSION_ZSTD: _ClassVar[Compression]

class ActionKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    ACTION_KIND_UNSPECIFIED: _ClassVar[ActionKind]
    ACTION_KIND_HAND_DELTA: _ClassVar[ActionKind]
    ACTION_KIND_HAND_POSE: _ClassVar[ActionKind]
    ACTION_KIND_JOINT_POSITION: _ClassVar[ActionKind]
    ACTION_KIND_VECTOR: _ClassVar[ActionKind]
    ACTION_KIND_JSON: _ClassVar[ActionKind]

class Gripper(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    GRIPPER_UNSPECIFIED: _ClassVar[Gripper]
    GRIPPER_HIGH_CLOSES: _ClassVar[Gripper]
    GRIPPER_HIGH_OPENS: _ClassVar[Gripper]

class Rotation(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    ROTATION_UNSPECIFIED: _ClassVar[Rotation]
    ROTATION_AXIS_ANGLE: _ClassVar[Rotation]
    ROTATION_QUATERNION_XYZW: _ClassVar[Rotation]
    ROTATION_EULER_XYZ: _ClassVar[Rotation]

class ShapeKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SHAPE_KIND_UNSPECIFIED: _ClassVar[ShapeKind]
    SHAPE_KIND_BOX: _ClassVar[ShapeKind]
    SHAPE_KIND_SPHERE: _ClassVar[ShapeKind]
    SHAPE_KIND_CYLINDER: _ClassVar[ShapeKind]
    SHAPE_KIND_CAPSULE: _ClassVar[ShapeKind]
    SHAPE_KIND_MESH: _ClassVar[ShapeKind]
DATA_TYPE_UNSPECIFIED: DataType
DATA_TYPE_FLOAT64: DataType
DATA_TYPE_FLOAT32: DataType
DATA_TYPE_INT64: DataType
DATA_TYPE_INT32: DataType
DATA_TYPE_UINT8: DataType
DATA_TYPE_BOOL: DataType
DATA_TYPE_INT16: DataType
COMPRESSION_UNSPECIFIED: Compression
COMPRESSION_ZSTD: Compression
ACTION_KIND_UNSPECIFIED: ActionKind
ACTION_KIND_HAND_DELTA: ActionKind
ACTION_KIND_HAND_POSE: ActionKind
ACTION_KIND_JOINT_POSITION: ActionKind
ACTION_KIND_VECTOR: ActionKind
ACTION_KIND_JSON: ActionKind
GRIPPER_UNSPECIFIED: Gripper
GRIPPER_HIGH_CLOSES: Gripper
GRIPPER_HIGH_OPENS: Gripper
ROTATION_UNSPECIFIED: Rotation
ROTATION_AXIS_ANGLE: Rotation
ROTATION_QUATERNION_XYZW: Rotation
ROTATION_EULER_XYZ: Rotation
SHAPE_KIND_UNSPECIFIED: ShapeKind
SHAPE_KIND_BOX: ShapeKind
SHAPE_KIND_SPHERE: ShapeKind
SHAPE_KIND_CYLINDER: ShapeKind
SHAPE_KIND_CAPSULE: ShapeKind
SHAPE_KIND_MESH: ShapeKind

class DescribeRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Identity(_message.Message):
    __slots__ = ("name", "code", "lock", "checkpoint", "details")
    class DetailsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    NAME_FIELD_NUMBER: _ClassVar[int]
    CODE_FIELD_NUMBER: _ClassVar[int]
    LOCK_FIELD_NUMBER: _ClassVar[int]
    CHECKPOINT_FIELD_NUMBER: _ClassVar[int]
    DETAILS_FIELD_NUMBER: _ClassVar[int]
    name: str
    code: str
    lock: str
    checkpoint: str
    details: _containers.ScalarMap[str, str]
    def __init__(self, name: _Optional[str] = ..., code: _Optional[str] = ..., lock: _Optional[str] = ..., checkpoint: _Optional[str] = ..., details: _Optional[_Mapping[str, str]] = ...) -> None: ...

class Value(_message.Message):
    __slots__ = ("tensor", "image", "json")
    TENSOR_FIELD_NUMBER: _ClassVar[int]
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    JSON_FIELD_NUMBER: _ClassVar[int]
    tensor: Tensor
    image: Image
    json: str
    def __init__(self, tensor: _Optional[_Union[Tensor, _Mapping]] = ..., image: _Optional[_Union[Image, _Mapping]] = ..., json: _Optional[str] = ...) -> None: ...

class Tensor(_message.Message):
    __slots__ = ("type", "shape", "data")
    TYPE_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    type: DataType
    shape: _containers.RepeatedScalarFieldContainer[int]
    data: bytes
    def __init__(self, type: _Optional[_Union[DataType, str]] = ..., shape: _Optional[_Iterable[int]] = ..., data: _Optional[bytes] = ...) -> None: ...

class Image(_message.Message):
    __slots__ = ("height", "width", "compression", "data")
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    COMPRESSION_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    height: int
    width: int
    compression: Compression
    data: bytes
    def __init__(self, height: _Optional[int] = ..., width: _Optional[int] = ..., compression: _Optional[_Union[Compression, str]] = ..., data: _Optional[bytes] = ...) -> None: ...

class Camera(_message.Message):
    __slots__ = ("name", "height", "width")
    NAME_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    name: str
    height: int
    width: int
    def __init__(self, name: _Optional[str] = ..., height: _Optional[int] = ..., width: _Optional[int] = ...) -> None: ...

class ActionSpec(_message.Message):
    __slots__ = ("kind", "names", "low", "high", "gripper", "rotation")
    KIND_FIELD_NUMBER: _ClassVar[int]
    NAMES_FIELD_NUMBER: _ClassVar[int]
    LOW_FIELD_NUMBER: _ClassVar[int]
    HIGH_FIELD_NUMBER: _ClassVar[int]
    GRIPPER_FIELD_NUMBER: _ClassVar[int]
    ROTATION_FIELD_NUMBER: _ClassVar[int]
    kind: ActionKind
    names: _containers.RepeatedScalarFieldContainer[str]
    low: _containers.RepeatedScalarFieldContainer[float]
    high: _containers.RepeatedScalarFieldContainer[float]
    gripper: Gripper
    rotation: Rotation
    def __init__(self, kind: _Optional[_Union[ActionKind, str]] = ..., names: _Optional[_Iterable[str]] = ..., low: _Optional[_Iterable[float]] = ..., high: _Optional[_Iterable[float]] = ..., gripper: _Optional[_Union[Gripper, str]] = ..., rotation: _Optional[_Union[Rotation, str]] = ...) -> None: ...

class StateSpec(_message.Message):
    __slots__ = ("names", "rotation")
    NAMES_FIELD_NUMBER: _ClassVar[int]
    ROTATION_FIELD_NUMBER: _ClassVar[int]
    names: _containers.RepeatedScalarFieldContainer[str]
    rotation: Rotation
    def __init__(self, names: _Optional[_Iterable[str]] = ..., rotation: _Optional[_Union[Rotation, str]] = ...) -> None: ...

class Observation(_message.Message):
    __slots__ = ("values", "scene")
    class ValuesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Value
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Value, _Mapping]] = ...) -> None: ...
    VALUES_FIELD_NUMBER: _ClassVar[int]
    SCENE_FIELD_NUMBER: _ClassVar[int]
    values: _containers.MessageMap[str, Value]
    scene: Scene
    def __init__(self, values: _Optional[_Mapping[str, Value]] = ..., scene: _Optional[_Union[Scene, _Mapping]] = ...) -> None: ...

class Layout(_message.Message):
    __slots__ = ("bodies", "joints", "regions")
    BODIES_FIELD_NUMBER: _ClassVar[int]
    JOINTS_FIELD_NUMBER: _ClassVar[int]
    REGIONS_FIELD_NUMBER: _ClassVar[int]
    bodies: _containers.RepeatedCompositeFieldContainer[Body]
    joints: _containers.RepeatedCompositeFieldContainer[Joint]
    regions: _containers.RepeatedCompositeFieldContainer[Region]
    def __init__(self, bodies: _Optional[_Iterable[_Union[Body, _Mapping]]] = ..., joints: _Optional[_Iterable[_Union[Joint, _Mapping]]] = ..., regions: _Optional[_Iterable[_Union[Region, _Mapping]]] = ...) -> None: ...

class Body(_message.Message):
    __slots__ = ("name", "object", "category", "movable", "shapes")
    NAME_FIELD_NUMBER: _ClassVar[int]
    OBJECT_FIELD_NUMBER: _ClassVar[int]
    CATEGORY_FIELD_NUMBER: _ClassVar[int]
    MOVABLE_FIELD_NUMBER: _ClassVar[int]
    SHAPES_FIELD_NUMBER: _ClassVar[int]
    name: str
    object: str
    category: str
    movable: bool
    shapes: _containers.RepeatedCompositeFieldContainer[Shape]
    def __init__(self, name: _Optional[str] = ..., object: _Optional[str] = ..., category: _Optional[str] = ..., movable: bool = ..., shapes: _Optional[_Iterable[_Union[Shape, _Mapping]]] = ...) -> None: ...

class Shape(_message.Message):
    __slots__ = ("kind", "position", "quaternion", "half_size")
    KIND_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    QUATERNION_FIELD_NUMBER: _ClassVar[int]
    HALF_SIZE_FIELD_NUMBER: _ClassVar[int]
    kind: ShapeKind
    position: _containers.RepeatedScalarFieldContainer[float]
    quaternion: _containers.RepeatedScalarFieldContainer[float]
    half_size: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, kind: _Optional[_Union[ShapeKind, str]] = ..., position: _Optional[_Iterable[float]] = ..., quaternion: _Optional[_Iterable[float]] = ..., half_size: _Optional[_Iterable[float]] = ...) -> None: ...

class Joint(_message.Message):
    __slots__ = ("name", "body", "slides", "axis", "anchor", "low", "high")
    NAME_FIELD_NUMBER: _ClassVar[int]
    BODY_FIELD_NUMBER: _ClassVar[int]
    SLIDES_FIELD_NUMBER: _ClassVar[int]
    AXIS_FIELD_NUMBER: _ClassVar[int]
    ANCHOR_FIELD_NUMBER: _ClassVar[int]
    LOW_FIELD_NUMBER: _ClassVar[int]
    HIGH_FIELD_NUMBER: _ClassVar[int]
    name: str
    body: str
    slides: bool
    axis: _containers.RepeatedScalarFieldContainer[float]
    anchor: _containers.RepeatedScalarFieldContainer[float]
    low: float
    high: float
    def __init__(self, name: _Optional[str] = ..., body: _Optional[str] = ..., slides: bool = ..., axis: _Optional[_Iterable[float]] = ..., anchor: _Optional[_Iterable[float]] = ..., low: _Optional[float] = ..., high: _Optional[float] = ...) -> None: ...

class Region(_message.Message):
    __slots__ = ("name", "body", "position", "quaternion", "half_size")
    NAME_FIELD_NUMBER: _ClassVar[int]
    BODY_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    QUATERNION_FIELD_NUMBER: _ClassVar[int]
    HALF_SIZE_FIELD_NUMBER: _ClassVar[int]
    name: str
    body: str
    position: _containers.RepeatedScalarFieldContainer[float]
    quaternion: _containers.RepeatedScalarFieldContainer[float]
    half_size: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, name: _Optional[str] = ..., body: _Optional[str] = ..., position: _Optional[_Iterable[float]] = ..., quaternion: _Optional[_Iterable[float]] = ..., half_size: _Optional[_Iterable[float]] = ...) -> None: ...

class Scene(_message.Message):
    __slots__ = ("poses", "joints", "contacts")
    POSES_FIELD_NUMBER: _ClassVar[int]
    JOINTS_FIELD_NUMBER: _ClassVar[int]
    CONTACTS_FIELD_NUMBER: _ClassVar[int]
    poses: _containers.RepeatedScalarFieldContainer[float]
    joints: _containers.RepeatedScalarFieldContainer[float]
    contacts: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, poses: _Optional[_Iterable[float]] = ..., joints: _Optional[_Iterable[float]] = ..., contacts: _Optional[_Iterable[int]] = ...) -> None: ...
