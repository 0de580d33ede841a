"""Groups failures that went the same way and are described in like words."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage

from orch.analyse.embedding import Embedder
from orch.analyse.explanation import Cluster, Example, cause_of, failures_among
from orch.analyse.grouping import grouped
from orch.analyse.labels import Row
from orch_common.values import Vector

# The cosine distance within which failures belong together.
_DISTANCE = 0.3
# Linkage is quadratic, so rarer kinds of failure than this many join the nearest cluster.
_MAX_LINKED = 1000
_MAX_COURSE = 12
_NUMBERS = re.compile(r"\d+(\.\d+)?")


class _Kind(NamedTuple):
    """Failures that are equal in these are treated as one."""

    cause: str
    course: tuple[str, ...]
    sentence: str


def cluster_failures(rows: Sequence[Row], embedder: Embedder) -> list[Cluster]:
    """The largest first."""
    members = grouped(failures_among(rows), _kind)
    kinds = sorted(members, key=lambda kind: -len(members[kind]))
    if not kinds:
        return []
    vectors = np.hstack([_event_vectors(kinds), _sentence_vectors(kinds, embedder)]) / np.sqrt(2)
    labels, clusters = _labels(vectors), []
    for label in np.unique(labels):
        own = np.flatnonzero(labels == label)
        centre = np.average(vectors[own], axis=0, weights=[len(members[kinds[i]]) for i in own])
        typical_first = own[np.argsort(-vectors[own] @ centre, kind="stable")]
        clusters.append(_cluster([row for i in typical_first for row in members[kinds[i]]]))
    return sorted(clusters, key=lambda cluster: -cluster.size)


def _kind(row: Row) -> _Kind:
    sentence = f"{row['failure_evidence'] or cause_of(row)} The task: {row['instruction'] or ''}"
    return _Kind(cause_of(row), _course(row), _NUMBERS.sub("", sentence).replace("_", " "))


def _course(row: Row) -> tuple[str, ...]:
    kinds = itertools.groupby(str(event["kind"]) for event in row["events"] or ())
    return tuple(kind for kind, _ in itertools.islice(kinds, _MAX_COURSE))


def _event_vectors(kinds: Sequence[_Kind]) -> Vector:
    """Which events occur and which follows which. The cause weighs as much as all of those."""
    bags = [dict.fromkeys([*kind.course, *itertools.pairwise(kind.course)]) for kind in kinds]
    terms = [*itertools.chain(*bags), *((kind.cause,) for kind in kinds)]
    columns = {term: column for column, term in enumerate(dict.fromkeys(terms))}
    vectors = np.zeros((len(kinds), len(columns)))
    for vector, bag, kind in zip(vectors, bags, kinds, strict=True):
        vector[[columns[term] for term in bag]] = 1
        vector[columns[kind.cause,]] = np.sqrt(len(bag) or 1)
    unit: Vector = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return unit


def _sentence_vectors(kinds: Sequence[_Kind], embedder: Embedder) -> Vector:
    sentences = list(dict.fromkeys(kind.sentence for kind in kinds))
    embedded = dict(zip(sentences, embedder.embed(sentences), strict=True))
    return np.array([embedded[kind.sentence] for kind in kinds])


def _labels(vectors: Vector) -> NDArray[np.int64]:
    linked = vectors[:_MAX_LINKED]
    if len(linked) == 1:
        return np.zeros(1, np.int64)
    labels = fcluster(linkage(linked, "average", "cosine"), _DISTANCE, "distance")
    nearest = (vectors[_MAX_LINKED:] @ linked.T).argmax(axis=1)
    return np.concatenate([labels, labels[nearest]])


def _cluster(rows: Sequence[Row]) -> Cluster:
    tasks = Counter(f"{row['suite']}/{row['task_id']}" for row in rows)
    return Cluster(
        size=len(rows),
        course=list(Counter(map(_course, rows)).most_common(1)[0][0]),
        causes=dict(Counter(map(cause_of, rows)).most_common()),
        tasks=dict(tasks.most_common()),
        example=Example.of(rows[0]),
        episode_ids=[row["episode_id"] for row in rows],
    )
