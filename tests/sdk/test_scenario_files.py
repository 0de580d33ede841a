import json

import pytest

from orch import BadInputError, Scenario, load_scenarios_csv, load_scenarios_json

CLEAN = "name,gap_width,max_steps,tags\nwide,1.5,6,a|b\nnarrow,0.25,4,\n"
EXPECTED = [
    Scenario("wide", {"gap_width": 1.5}, 6, {"tags": ["a", "b"], "required_forward_steps": 2}),
    Scenario("narrow", {"gap_width": 0.25}, 4, {"required_forward_steps": 2}),
]
SEMICOLONS = CLEAN.replace(",", ";")


@pytest.fixture
def load(tmp_path):
    def call(text, loader=load_scenarios_csv):
        (file := tmp_path / "scenarios").write_bytes(
            text if isinstance(text, bytes) else text.encode()
        )
        return loader(file)

    return call


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        SEMICOLONS,
        SEMICOLONS.replace(".", ","),
        "sep=;\n" + SEMICOLONS,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("\n", "\n,,,\n\n"),
        "Gap scenarios; March,,,\n\n" + CLEAN,
        CLEAN.replace("name,gap_width,max_steps,tags", "Name,Gap Width,Max Steps,Tags"),
        CLEAN.replace("name,gap_width,max_steps,tags", "NAME,GAP_WIDTH,MAX_STEPS,TAGS"),
        CLEAN.replace("gap_width", "Gap Width"),
        CLEAN.replace(",6,", ",6.0,"),
    ],
)
def test_a_table_as_people_save_it_gives_the_clean_result(load, text):
    assert load(text) == EXPECTED


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        *[("true", True), ("FALSE", False), ("1e-3", 0.001), ("-7", -7), (".5", 0.5)],
        *[
            ('"[1,2]"', [1, 2]),
            ("007", "007"),
            ("left", "left"),
            ("1.234", 1.234),
            ("inf", float("inf")),
        ],
    ],
)
def test_cells_have_the_type_that_they_show(load, cell, value):
    (scenario,) = load(f"name,x,max_steps\n007,{cell},\n")
    assert (scenario.name, scenario.initial_state, scenario.max_steps) == ("007", {"x": value}, 10)
    assert type(scenario.initial_state["x"]) is type(value)


def test_the_case_of_a_state_key_is_kept_under_a_plain_header(load):
    assert load("name,Kp,gripForce\na,1,2\n")[0].initial_state == {"Kp": 1, "gripForce": 2}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "column called name"),
        ("title,x\na,1\n", "column called name"),
        ("name,x\n", "no scenario"),
        ("name,x\na,#DIV/0!\n", "line 2: #DIV/0! is a spreadsheet's error"),
        ("name,x\na,(3)\n", "formatted number"),
        ("name,x\na,1\nTotal,1\n", "looks like a sum"),
        ("name,x,x\na,1,2\n", "two columns are called 'x'"),
        ("name,x,max_step\na,1,2\n", "Did you mean 'max_steps'"),
        ("name,x\na,1,5\n", "line 2: '5' is under no column"),
        ("name,x\n,1\n", "line 2: A scenario's name"),
        ('name,x\na,"1\nb,2\n', "Is a quote misplaced"),
        ("name,x,max_steps\na,1,many\n", "line 2: The max_steps"),
        ('name,x\na,"1,234"\n', "line 2: the number '1,234' can be read in two ways"),
        ("name;x\na;0,5\nb;1.234\n", "line 3: the number '1.234' can be read in two ways"),
        ("name,x\ncaf\xe9,1\n".encode("cp1252"), "not UTF-8"),
    ],
)
def test_an_unclear_table_names_the_cause(load, text, cause):
    with pytest.raises(BadInputError, match=cause):
        load(text)


def test_json_moves_its_top_level_labels_into_the_metadata(load):
    item = {
        "name": "s",
        "initial_state": {"x": 1},
        "tags": ["new"],
        "metadata": {"tags": ["old"], "a": 1},
    }
    found = load("\ufeff" + json.dumps({"scenarios": [item]}), load_scenarios_json)
    assert found == [Scenario("s", {"x": 1}, 10, {"tags": ["new"], "a": 1})]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"scenarios": [],}', "line 1"),
        ('{"scenario": []}', "must hold"),
        ('[{"name": "s", "initial_state": {"x": 1}, "max_step": 3}]', "scenario 1: .*'max_steps'"),
        ('[{"name": "s", "name": "t"}]', "given twice"),
        pytest.param("[" * 100_000, "as JSON", id="deep"),
    ],
)
def test_unclear_json_names_the_cause(load, text, cause):
    with pytest.raises(BadInputError, match=cause):
        load(text, load_scenarios_json)
