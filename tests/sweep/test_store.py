import json
import signal

import duckdb
import pandas as pd
import polars as pl
import pytest
from scipy.stats import binomtest

import orch
from orch.analyse.rates import exact_interval
from orch.store.writer import RunWriter
from tests import support
from tests.support import orch_in_background, rows, wait_until
from tests.toy import LineSim, Walker

TOY = ["sweep", "--sim", "tests.toy:LineSim", "--policy", "random"]
SLOW = ["--sim-option", "pause_s=0.1", "--episodes", 20]


def test_the_plain_globs_open_in_duckdb_polars_and_pandas(sweep, run):
    sweep(episodes=2)
    sweep(episodes=4, resume=True, policy={"Walker": Walker()})
    for table, count in (("episodes", 12), ("steps", 42)):
        glob = str(run / table / "*.parquet")
        assert len(duckdb.read_parquet(glob)) == count
        assert len(pl.read_parquet(glob)) == count
        assert len(pd.read_parquet(run / table)) == count


def test_an_existing_run_needs_resume(sweep):
    sweep()
    with pytest.raises(orch.BadInputError, match="--resume"):
        sweep()


@pytest.mark.parametrize(
    ("change", "difference"),
    [
        ({"policy_option": "speed=0.5"}, "policy Walker: details.speed was None, is now '0.5'"),
        ({"policy": "random"}, "the policies were Walker, and are now random"),
        ({"sim": LineSim(build="2")}, "simulator: details.build was '1', is now '2'"),
        ({"max_steps": 9}, "line: max_steps was 10, is now 9"),
        ({"seed": 8}, "protocol: seed was 7, is now 8"),
        ({"episodes": 2}, "episodes 0 to 3 of line task 0"),
    ],
)
def test_resuming_something_else_is_refused_by_name(sweep, run, change, difference):
    sweep(policy=Walker)
    before = (run / "manifest.json").read_text(), rows(run)
    with pytest.raises(orch.BadInputError, match=difference):
        sweep(**{"policy": Walker, "resume": True} | change)
    assert ((run / "manifest.json").read_text(), rows(run)) == before


def test_another_chunk_length_or_checkpoint_is_another_policy(sweep, tmp_path):
    sweep(policy="random", policy_option="chunk=2")
    with pytest.raises(orch.BadInputError, match="chunk was '2', is now '3'"):
        sweep(policy="random", policy_option="chunk=3", resume=True)
    trained, out = Walker(), tmp_path / "trained"
    trained.checkpoint = tmp_path / "latest.pt"
    trained.checkpoint.write_text("epoch 1")
    sweep(policy=trained, out=out)
    trained.checkpoint.write_text("epoch 2")
    with pytest.raises(orch.BadInputError, match="checkpoint was"):
        sweep(policy=trained, out=out, resume=True)


def test_a_change_to_a_module_that_the_policy_imports_is_another_policy(sweep, tmp_path):
    files = {
        "stepper.py": "def act(seen):\n    from legs.gait import SPEED\n    return [SPEED, 0]",
        "legs/gait.py": "from .tuning import SPEED",
        "legs/tuning.py": "SPEED = 1",
    }
    (tmp_path / "legs").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    settings = {"policy": f"{tmp_path}/stepper.py:act", "episodes": 1, "resume": True}
    sweep(**settings)
    (tmp_path / "plots.py").touch()
    assert sweep(**settings).complete
    (tmp_path / "legs/tuning.py").write_text("SPEED = 0")
    with pytest.raises(orch.BadInputError, match="code was"):
        sweep(**settings)


def test_resuming_runs_errors_again_and_keeps_the_attempts_outside_the_globs(sweep, run, tmp_path):
    broken = {1}

    def policy(seen):
        return [1 / (seen.start.init_index not in broken), 0]

    assert sweep(policy=policy).tally.errors == 3
    broken.clear()
    assert sweep(policy=policy, resume=True).complete
    sweep(policy=policy, out=tmp_path / "clean")
    assert rows(run, "steps") == rows(tmp_path / "clean", "steps")
    assert len(rows(run / "abandoned")) == 3


def test_steps_without_a_row_are_missing_and_are_run_again(sweep, run):
    sweep()
    whole = rows(run), rows(run, "steps")
    next((run / "episodes").iterdir()).unlink()
    assert not orch.summarise(orch.Run(run)).complete
    assert sweep(resume=True).complete
    assert (rows(run), rows(run, "steps")) == whole


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
def test_a_stopped_sweep_resumes_to_the_same_rows(sweep, run, tmp_path, ending):
    with orch_in_background(*TOY, *SLOW, "--out", run) as process:
        wait_until(lambda: rows(run))
        process.send_signal(ending)
        _, said = process.communicate()
    if ending != signal.SIGKILL:
        assert process.returncode == 3
        assert f"orch sweep --out '{run}' --resume" in said and "Traceback" not in said
    assert 0 < len(rows(run)) < 60
    sweep(policy="random", episodes=20, resume=True)
    sweep(policy="random", episodes=20, out=tmp_path / "whole")
    for table in ("episodes", "steps"):
        assert rows(run, table) == rows(tmp_path / "whole", table)


def test_resume_alone_takes_the_stored_settings(sweep, run):
    sweep(sim="tests.toy:LineSim", policy="random", episodes=2, seed=3, resume=True)
    whole = rows(run)
    next((run / "episodes").iterdir()).unlink()
    support.orch("sweep", "--out", run, "--resume")
    assert rows(run) == whole
    grown = orch.sweep(orch.Progress(), out=run, resume=True, episodes=3)
    assert (grown.tally.scored, grown.manifest.protocol.seed) == (9, 3)


def test_a_long_run_reads_the_same_with_or_without_its_index(sweep, run, tmp_path):
    manifest = sweep(episodes=50, out=tmp_path / "source").manifest
    with RunWriter(run, manifest) as writer:
        for episode in orch.Run(tmp_path / "source").each_episode():
            writer.add(episode)
            writer.commit()
    min((run / "episodes").iterdir()).unlink()
    indexed = orch.Run(run).episodes()
    index, _ = sorted((run / ".index").iterdir())
    assert [each.row for each in orch.Run(run).each_episode()] == indexed.to_pylist()
    index.write_bytes(b"damaged")
    assert len(indexed) == 149 and indexed.equals(orch.Run(run).episodes())


def test_a_run_from_a_newer_version_is_refused(sweep, run):
    sweep()
    (run / "manifest.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(orch.BadInputError, match="newer orch"):
        orch.Run(run)


@pytest.mark.parametrize(("successes", "trials"), [(0, 1), (0, 50), (35, 50), (50, 50), (499, 500)])
def test_intervals_are_clopper_pearson(successes, trials):
    expected = binomtest(successes, trials).proportion_ci(method="exact")
    assert exact_interval(successes, trials) == pytest.approx(tuple(expected), abs=1e-9)
