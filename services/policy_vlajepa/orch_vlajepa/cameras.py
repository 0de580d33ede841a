"""Which camera feeds each of a checkpoint's image inputs."""

from collections.abc import Collection, Mapping, Sequence

from orch_common.errors import BadInputError, unknown_name

PREFIX = "observation.images."
# What `orch export` calls the two cameras, and then what LeRobot's LIBERO data sets do.
EXPORTED = {f"{PREFIX}agentview": "agentview", f"{PREFIX}wrist": "wrist"}
USUAL = EXPORTED | {
    f"{PREFIX}image": "agentview",
    f"{PREFIX}image2": "wrist",
    f"{PREFIX}wrist_image": "wrist",
}


def map_cameras(
    inputs: Collection[str], renames: Mapping[str, str], given: Sequence[str]
) -> dict[str, str]:
    """From input to camera. `renames` are those that the checkpoint was trained with."""
    if given:
        return dict(_parse(pair, inputs) for pair in given)
    trained_as = _trained_as(inputs, renames)
    for name, old in trained_as.items():
        if old not in USUAL:
            raise BadInputError(
                f"No camera is known for the checkpoint's input {name}. Name one for each input, "
                f"as in --policy-option cameras=agentview:{name.removeprefix(PREFIX)},wrist:..."
            )
    return {name: USUAL[old] for name, old in trained_as.items()}


def trained_mirrored(inputs: Collection[str], renames: Mapping[str, str]) -> bool:
    """LeRobot's LIBERO data sets hold mirrored frames, and orch's exports upright ones."""
    return not EXPORTED.keys() >= set(_trained_as(inputs, renames).values())


def _trained_as(inputs: Collection[str], renames: Mapping[str, str]) -> dict[str, str]:
    """From input to its name in the training data."""
    own = {name: name for name in inputs if not name.startswith(f"{PREFIX}empty_camera")}
    # With renames, the other inputs are a base model's, which training left empty.
    return {new: old for old, new in renames.items() if new in inputs} or own


def describe_mapping(mapping: Mapping[str, str]) -> str:
    return ",".join(f"{mapping[name]}:{name.removeprefix(PREFIX)}" for name in sorted(mapping))


def _parse(pair: str, inputs: Collection[str]) -> tuple[str, str]:
    camera, _, name = pair.partition(":")
    if not (camera and name):
        raise BadInputError(f"A camera is mapped as CAMERA:INPUT, not {pair!r}.")
    short = {each.removeprefix(PREFIX): each for each in inputs}
    if name.removeprefix(PREFIX) not in short:
        raise unknown_name("image input", name, short)
    return short[name.removeprefix(PREFIX)], camera
