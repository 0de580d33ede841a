"""A folder of a user's own BDDL tasks."""

import pickle
import shutil
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from orch_common.errors import BadInputError
from orch_sim.libraries import package_folder
from orch_sim.sim import PandaSim
from tests.services.sim.helpers import exactly, moving_actions, snapshots, start

LIBERO = package_folder("libero") / "libero"
NAME = "turn_on_the_stove"
BDDL = (LIBERO / f"bddl_files/libero_goal/{NAME}.bddl").read_text()
STATES = LIBERO / f"init_files/libero_goal/{NAME}.pruned_init"


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "bddl_files" / "mine"
    folder.mkdir(parents=True)
    (folder / f"{NAME}.bddl").write_text(BDDL.replace("Turn on the stove", "Light  the hob"))
    return folder


def run(folder, index=0):
    with closing(PandaSim([folder])) as sim:
        return exactly(snapshots(sim, start("mine", 0, index), moving_actions(2)))


def test_the_instruction_is_the_files_own_and_not_its_name(folder):
    suite = PandaSim([folder]).describe().suites[-1]
    assert (suite.name, suite.tasks[0].instruction) == ("mine", "Light the hob")


@pytest.mark.parametrize("place", [".", "../../init_files/mine"])
def test_with_stored_states_it_runs_as_liberos_own_does(sim, folder, place):
    (folder / place).mkdir(parents=True, exist_ok=True)
    shutil.copy(STATES, folder / place)
    expected = snapshots(sim, start("libero_goal", 7, 3), moving_actions(2))
    assert run(folder, 3) == exactly(expected)


def test_without_stored_states_every_index_gives_a_start_of_its_own(folder):
    assert run(folder, 10**6) == run(folder, 10**6) != run(folder, 1)


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\n"), ("utf-8", "\r\n")])
def test_a_file_saved_on_windows_runs_the_same(folder, encoding, newline):
    expected = run(folder)
    (folder / f"{NAME}.bddl").write_text(f"; café\n{BDDL}", encoding, newline=newline)
    assert run(folder) == expected


def test_editing_a_task_changes_the_servers_identity(folder):
    before = PandaSim([folder]).describe().identity
    (folder / f"{NAME}.bddl").write_text(BDDL)
    assert PandaSim([folder]).describe().identity != before


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BDDL[:-20], "cannot build"),
        (BDDL.replace("- akita_black_bowl", "- teapot"), "teapot"),
        (BDDL.replace("(Turnon flat_stove_1)", "(Turnon oven_1)"), "oven_1"),
        (BDDL.replace("(Turnon flat_stove_1)", "(Boiling flat_stove_1)"), "boiling"),
        (BDDL.replace("(And (Turnon flat_stove_1))", "(And)"), "no goal"),
        (BDDL.replace("Turn on the stove", ""), "no instruction"),
        (BDDL.replace("main_table_wine_bottle_region)", "main_table_plate_region)"), "do not fit"),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_a_flawed_task_names_its_file_and_fault(folder, text, message, monkeypatch):
    monkeypatch.setattr("orch_sim.worlds.libero_world._PLACEMENT_ATTEMPTS", 2)
    (folder / f"{NAME}.bddl").write_text(text)
    with pytest.raises(BadInputError, match=message) as raised:
        run(folder)
    assert NAME in str(raised.value)


def test_states_of_another_scene_are_refused(folder):
    other = next((LIBERO / "init_files/libero_object").glob("*.pruned_init"))
    shutil.copy(other, folder / STATES.name)
    with pytest.raises(BadInputError, match="not of the scene"):
        run(folder)


def test_a_states_file_may_hold_nothing_but_arrays(folder):
    with zipfile.ZipFile(folder / STATES.name, "w") as archive:
        archive.writestr("archive/data.pkl", pickle.dumps(Path("a")))
    with pytest.raises(BadInputError, match="not only NumPy arrays"):
        PandaSim([folder])


def test_a_folder_without_tasks_or_with_a_taken_name_is_refused(folder):
    with pytest.raises(BadInputError, match=r"holds \.bddl files"):
        PandaSim([folder.parent])
    with pytest.raises(BadInputError, match="taken"):
        PandaSim([folder.rename(folder.with_name("libero_goal"))])
