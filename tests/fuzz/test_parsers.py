"""Whatever a parser is given, it answers or names what is wrong with the input."""

import errno
import json
import time
from contextlib import chdir, suppress
from pathlib import Path

import numpy as np
import pytest
from google.protobuf.message import DecodeError
from hypothesis import given
from hypothesis import strategies as st

import orch
from orch.analyse.rule_files import ruleset_of
from orch.plan.config import SweepConfig
from orch.plan.targets import policy_targets, sim_target
from orch.sdk.scenario_table import load_scenarios_csv
from orch.sdk.scenarios import load_scenarios_json
from orch.speech.conditions import PANELS, STEPS, parse_perturbations
from orch.speech.recordings import read_people
from orch_common import wire
from orch_common.errors import BadInputError
from orch_common.options import call_with_options, parse_pairs, without_secrets
from orch_common.records import Chunk, Observation, Snapshot
from orch_common.settings import read_settings_file
from orch_common.values import Image
from orch_robot.config import RobotConfig
from tests.properties import seeded
from tests.toy import LineEpisode, LineSim, Walker

NUMBERS = ["0", "1", "-1", "0.5", "1e999", "nan", "inf", "9" * 20, "9" * 400, "9" * 5000, "²", "٣"]
# No slash, so that a path made of these stays in the tests' own folder.
ODD = [*NUMBERS, "", " ", "é", "~x", "x" * 300, *"=,:+-.[]{}\"'\\\n\t"]


def texts(*words):
    """Pieces of the parser's own language, and pieces that often break one, in any order."""
    return st.lists(st.sampled_from([*words, *words, *ODD]), max_size=8).map("".join)


def values(*words):
    """What a settings file can hold."""
    leaves = st.sampled_from([None, True, 0, 1, -1, 2**70, 0.5, float("nan"), float("inf")])
    keys = st.sampled_from([*words, "", "x"])
    return st.recursive(
        leaves | keys | texts(*words),
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
        max_leaves=4,
    )


def changed(document, *words):
    """A valid document with one value, at any depth, replaced."""
    if not (isinstance(document, dict | list) and document):
        return values(*words)
    keys = list(document) if isinstance(document, dict) else range(len(document))

    def at(key):
        def put(value):
            copy = document.copy()
            copy[key] = value
            return copy

        return (values(*words) | changed(document[key], *words)).map(put)

    return st.sampled_from(keys).flatmap(at)


def spliced(sample, pieces):
    """A valid text or message, with a few stretches replaced."""

    def splice(edits):
        result = sample
        for place, length, piece in edits:
            result = result[:place] + piece + result[place + length :]
        return result

    edit = st.tuples(st.sampled_from(range(len(sample))), st.integers(0, 4), pieces)
    return st.lists(edit, min_size=1, max_size=3).map(splice)


def survives(parse, *arguments):
    began = time.process_time()
    try:
        parse(*arguments)
    except BadInputError:
        pass
    except OSError as error:  # a file that the input names, which the command reports by name
        assert error.errno == errno.ENAMETOOLONG and error.filename
    assert time.process_time() - began < 5


@pytest.fixture(scope="module", autouse=True)
def folder(tmp_path_factory):
    with chdir(made := tmp_path_factory.mktemp("fuzz")):
        yield made


def saved(file, text):
    file.write_text(text, "utf-8")
    return file


@seeded(40)
@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 9)), min_size=1, max_size=5))
def test_task_ranges_are_the_union_of_their_parts(spans):
    text = ",".join(f"{first}-{first + more}" for first, more in spans)
    expected = {task for first, more in spans for task in range(first, first + more + 1)}
    assert SweepConfig.of({"tasks": text}).tasks == sorted(expected)


@pytest.mark.parametrize(
    "settings",
    [
        {"tasks": "0-99999999999"},
        {"tasks": [f"{first}-99999" for first in range(20_000)]},
        {"policy": [f"p{number}=random" for number in range(50_000)]},
        {"suite": "libero" * 100_000},
    ],
    ids=["range", "ranges", "policies", "name"],
)
def test_a_huge_setting_is_refused_quickly(settings):
    began = time.process_time()
    with pytest.raises(BadInputError):
        orch.preview(**settings)
    assert time.process_time() - began < 5


TARGET_WORDS = [
    "random",
    "sim",
    "a=",
    "a.k=",
    "k=",
    "host:1",
    "tls://",
    "unix:",
    "[::1]:",
    "m.py:P",
]


@seeded(60)
@given(st.sampled_from(list(SweepConfig.model_fields)), values(*TARGET_WORDS))
def test_sweep_settings_and_targets(name, value):
    def parse():
        config = SweepConfig.of({name: value})
        return sim_target(config), policy_targets(config)

    survives(parse)


@seeded(40)
@given(st.sampled_from("abcdefg"), texts("true", "[" * 5000, "https://", "@", "?key="))
def test_options(key, text):
    def factory(a=None, b: int = 0, c: float = 0, d=False, e=Path(), f: tuple[int, ...] = ()):
        pass

    survives(lambda: call_with_options(factory, without_secrets(parse_pairs([f"{key}={text}"]))))


@st.composite
def speech_steps(draw):
    name = draw(st.sampled_from(list(STEPS)))
    option = draw(st.sampled_from([*getattr(STEPS[name], "__dataclass_fields__", ()), "x"]))
    return f"{name}:{option}={draw(st.sampled_from(ODD))}"


@seeded(60)
@given(
    speech_steps()
    | texts(*STEPS, *PANELS, "clean")
    | st.dictionaries(texts(*STEPS), values(*STEPS), max_size=1)
)
def test_speech_conditions(condition):
    survives(parse_perturbations, [condition])


SETTINGS_FILES = {
    "a.yaml": "suite: &s [a, b]\nmore: {<<: {k: 1}, n: *s}\ntext: |\n  é\nseed: 1e3\n",
    "a.json": '{"suite": ["a", "b"], "more": {"k": 1.5, "n": null}}',
    "a.toml": 'suite = ["a", "b"]\n[more.k]\nday = 2025-01-31\nn = {a.b = 0x1f}\n',
}
SYNTAX = texts(
    "&s ", "*s", "!!int ", "!!set ", "!!binary ", "!!timestamp ", "? ", "---", "\\U", "0x"
)


@pytest.mark.parametrize("name", SETTINGS_FILES)
@seeded(25)
@given(data=st.data())
def test_settings_files(folder, name, data):
    survives(
        read_settings_file, saved(folder / name, data.draw(spliced(SETTINGS_FILES[name], SYNTAX)))
    )


RULES = [
    {"type": "require_outcome", "outcome": "goal", "name": "arrives"},
    {"type": "forbid_failure", "failure_label": "crash"},
    {"type": "max_steps", "max_steps": 5},
    {"type": "require_metric", "metric": "m", "operator": "<", "value": 1, "aggregate": "max"},
]


@seeded(40)
@given(st.sampled_from(RULES).flatmap(lambda rule: changed(rule, "max_steps", "<=", "last")))
def test_rules(rule):
    survives(ruleset_of, {"rules": [rule]}, None)


SCENARIO = {"name": "a", "initial_state": {"x": 1}, "max_steps": 3, "metadata": {}, "tags": ["t"]}


@seeded(40)
@given(changed(SCENARIO, "name", "tags"))
def test_scenario_lists(folder, scenario):
    survives(load_scenarios_json, saved(folder / "s.json", json.dumps({"scenarios": [scenario]})))


@seeded(60)
@given(
    spliced('name,max_steps,tags,x,y\na,3,t|u,1.5,"[1, 2]"\nb,4,,-2,true\n', texts(";", "\0", "\r"))
)
def test_scenario_tables(folder, text):
    survives(load_scenarios_csv, saved(folder / "s.csv", text))


@seeded(40)
@given(spliced("file,instruction,speaker,accent\nr.csv,lift it,Al,Welsh\n", texts(";", "\0", "\r")))
def test_recordings_sheets(folder, text):
    survives(read_people, saved(folder / "r.csv", text))


ROBOT = {
    "driver": {"object": "m:Arm"},
    "limits": {"elbow": {"low": -1, "high": 1, "step": 0.1, "home": 0}},
    "tasks": [{"instruction": "wave"}],
    "control_hz": 20,
}


@seeded(30)
@given(changed(ROBOT, "low", "instruction"))
def test_robot_files(document):
    survives(RobotConfig.of, document)


@pytest.fixture(scope="module")
def run(folder):
    orch.sweep(orch.Progress(), sim=LineSim(), policy=Walker(), episodes=1, out=folder / "run")
    return folder / "run", json.loads((folder / "run/manifest.json").read_text())


@seeded(30)
@given(data=st.data())
def test_manifests(run, data):
    path, manifest = run
    saved(path / "manifest.json", json.dumps(data.draw(changed(manifest, "rounds", "identity"))))
    survives(lambda: orch.summarise(orch.Run(path)).to_dict())


def looked_at(message):
    return [image.pixels() for image in wire.decode_snapshot(message).observation.images.values()]


SEEN = LineEpisode(0, [], 0).snapshot(False).observation
IMAGES = {"top": Image.of(np.ones((4, 6, 3), np.uint8)).compress()}
MESSAGES = [
    (wire.encode_snapshot(Snapshot(Observation(SEEN.state, IMAGES, SEEN.scene), 0)), looked_at),
    (wire.encode_chunk(Chunk([np.ones((1, 2)), {"a": [1]}], {"b": 2})), wire.decode_chunk),
]


@pytest.mark.parametrize(("message", "decode"), MESSAGES, ids=["snapshot", "chunk"])
@seeded(60)
@given(data=st.data())
def test_wire_messages(message, decode, data):
    damaged = bytearray(message.SerializeToString(deterministic=True))
    places = st.sampled_from(range(len(damaged)))
    for place, byte in data.draw(st.dictionaries(places, st.integers(0, 255), max_size=3)).items():
        damaged[place] = byte
    with suppress(DecodeError):  # which the connection and the server report themselves
        survives(decode, type(message).FromString(bytes(damaged)))
