"""The readers that orch knows: its own, and those that installed packages register."""

from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

from orch.datasets.episode import Reader
from orch_common.errors import BadInputError, unknown_name
from orch_common.loading import is_reference, load_object

GROUP = "orch.readers"
_BUILT_IN = {
    "lerobot": "lerobot:LeRobotReader",
    "droid": "droid:DroidReader",
    "hdf5": "robomimic:RobomimicReader",
    "aloha": "aloha:AlohaReader",
    "egodex": "egodex:EgoDexReader",
    "abc": "abc:AbcReader",
}


def sources() -> dict[str, EntryPoint]:
    built_in = {
        name: EntryPoint(name, f"{__package__}.readers.{place}", GROUP)
        for name, place in _BUILT_IN.items()
    }
    return built_in | {each.name: each for each in entry_points(group=GROUP)}


def reader_class(source: str) -> type[Reader]:
    """By its registered name, or as `module:Class`."""
    known = sources()
    if source not in known and not is_reference(source):
        raise unknown_name("source", source, known)
    return _checked(source, known[source].load() if source in known else load_object(source))


def _checked(source: str, found: object) -> type[Reader]:
    if not (isinstance(found, type) and issubclass(found, Reader)):
        raise BadInputError(f"{source} is not a subclass of orch.Reader.")
    return found


def detect(path: Path) -> str:
    readers = {name: _checked(name, point.load()) for name, point in sources().items()}
    matches = [name for name, reader in readers.items() if reader.detects(path)]
    if len(matches) > 1:
        raise BadInputError(f"{path} holds {' and '.join(matches)} data. Choose one with --source.")
    if not matches:
        from orch.datasets.hdf5 import require_intact

        require_intact(path)  # damage may be what hides the format
        raise BadInputError(
            f"Cannot tell the format of {path}. Name it with --source: {', '.join(readers)}."
        )
    return matches[0]
