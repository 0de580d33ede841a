from pathlib import Path

import pytest

from orch_common.errors import BadInputError
from orch_common.settings import read_settings_file


def aliases(form):
    lines = (f"a{n + 1}: &a{n + 1} {form.format(', '.join([f'*a{n}'] * 9))}" for n in range(30))
    return "a0: &a0 {key: " + "long " * 200 + "}\n" + "\n".join(lines)


REFUSED = [
    ("a.yaml", "rules: [1]\nseed: 1\nrules: [2]", "'rules' is in line 1 and line 3"),
    ("a.json", '{"rules": [1], "rules": [2]}', "given twice"),
    ("a.yaml", aliases("[{}]"), "aliases"),
    ("a.yaml", aliases("{{<<: [{}]}}"), "aliases"),
    ("a.yaml", f"a: &a [{'long ' * 200}, *a]", "aliases"),
    ("a.yaml", "a: " + "[" * 70 + "]" * 70, "nested more than 64"),
    ("a.json", "[" * 100_000, "nested more than 64"),
    ("a.toml", "a." * 100_000 + "a = 1", "nested more than 64"),
    ("a.yaml", "a: !!bool maybe", "tag"),
    ("a.yaml", "a: 0x" + "f" * 5000, "too large"),
    ("a.json", r'{"out": "a\u0000b"}', "not text"),
]


@pytest.mark.parametrize(("name", "text", "cause"), REFUSED, ids=[each[2] for each in REFUSED])
def test_a_trap_is_refused_by_name(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(BadInputError, match=cause):
        read_settings_file(tmp_path / name)


def test_a_file_without_an_end_is_refused():
    with pytest.raises(BadInputError, match="larger than 1 MiB"):
        read_settings_file(Path("/dev/zero"))


def test_yaml_reads_numbers_as_people_mean_them(tmp_path):
    text = "a: &a {n: [1e-3, -.5, 1_000, 010, 1:30, 2025-01-31], m: 1}\nb: {<<: *a, m: 2}"
    (tmp_path / "a.yaml").write_text(text)
    numbers = [0.001, -0.5, 1000, "010", "1:30", "2025-01-31"]
    assert read_settings_file(tmp_path / "a.yaml")["b"] == {"n": numbers, "m": 2}
