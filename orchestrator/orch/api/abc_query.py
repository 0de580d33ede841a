"""`orch abc-query`."""

from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

from orch.extras import require_extra
from orch_common.errors import BadInputError, unknown_name

REPO = "XDOF/ABC-130k"
_SPLITS = ("train", "val")


@dataclass(frozen=True)
class Item:
    name: str
    path: str
    # In bytes; None for a folder.
    size: int | None


@dataclass(frozen=True)
class AbcListing:
    repo: str
    folder: str
    kind: Literal["tasks", "episodes", "files"]
    items: tuple[Item, ...]
    # Whether the limit left some out.
    more: bool

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"items": [vars(item) for item in self.items]}


def abc_query(
    split: str = "train",
    task: str | None = None,
    episode: str | None = None,
    contains: str = "",
    limit: int | None = None,
    revision: str | None = None,
) -> AbcListing:
    """List ABC's tasks on the hub, or one task's episodes, or one episode's files."""
    require_extra("data", "Asking the hub")
    if limit is not None and limit < 1:
        raise BadInputError(f"--limit must be at least 1, not {limit}.")
    folder = _folder(split, task, episode)
    items = _listed(folder, contains, limit and limit + 1, revision)
    kind: Literal["tasks", "episodes", "files"]
    kind = "files" if episode else "episodes" if task else "tasks"
    return AbcListing(REPO, folder, kind, items[:limit], len(items) > (limit or len(items)))


def _folder(split: str, task: str | None, episode: str | None) -> str:
    if split not in _SPLITS:
        raise unknown_name("split", split, _SPLITS)
    if episode and not task:
        raise BadInputError("--episode needs the --task that it belongs to.")
    parts = ["data", split, task, episode and f"episode_{episode.removeprefix('episode_')}"]
    return "/".join(part.strip("/") for part in parts if part)


def _listed(folder: str, contains: str, most: int | None, revision: str | None) -> tuple[Item, ...]:
    from huggingface_hub import HfApi

    from orch.datasets.hub import asking

    with asking(REPO, f"folder {folder} in {REPO}"):
        # Pages are fetched as they are needed.
        tree = HfApi().list_repo_tree(REPO, folder, revision=revision, repo_type="dataset")
        items = (
            Item(each.path.rpartition("/")[2], each.path, getattr(each, "size", None))
            for each in tree
        )
        return tuple(islice((i for i in items if contains.casefold() in i.name.casefold()), most))
