import sys

import pytest

from orch_common.errors import BadInputError, unknown_name
from orch_common.loading import load_object


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path[:])

    def files(**contents):
        for version in ("v1", "v2"):
            (tmp_path / version).mkdir()
            for name, content in contents.items():
                (tmp_path / version / f"{name}.py").write_text(content.format(version=version))

    return files


def test_the_second_of_two_files_of_one_name_is_not_taken_for_the_first(write):
    write(twin="name = '{version}'")
    assert load_object("v1/twin.py:name") == load_object("v1/twin.py:name") == "v1"
    with pytest.raises(BadInputError, match=r"v2/twin\.py.* taken by .*v1/twin\.py"):
        load_object("v2/twin.py:name")


def test_nor_is_a_helper_that_both_import(write, tmp_path):
    write(weights="name = '{version}'")
    for file in ("v1/older.py", "v2/newer.py"):
        (tmp_path / file).write_text("from weights import name")
    load_object("v1/older.py:name")
    with pytest.raises(BadInputError, match="'weights' is taken"):
        load_object("v2/newer.py:name")


@pytest.mark.parametrize(
    ("reference", "cause"),
    [
        ("v1/random.py:seed", "'random' is taken"),
        ("v1/json.py:loads", "there is no file"),
        ("v1/quits.py:anything", "SystemExit"),
    ],
)
def test_a_file_that_cannot_be_loaded_is_bad_input(write, reference, cause):
    write(random="seed = 1", quits="raise SystemExit(0)")
    with pytest.raises(BadInputError, match=cause):
        load_object(reference)


def test_a_name_is_suggested_across_letter_case():
    assert "mean 'libero_10'?" in str(unknown_name("suite", "LIBERO_10", ["libero_10", "lift"]))
