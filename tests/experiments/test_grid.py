"""Reading a sweep file, and matching it with what a folder holds. Nothing here trains."""

import re
from collections import Counter
from pathlib import Path

import gymnasium as gym
import pytest
from experiments.synthetic_runs import write_run

import goalward
from goalward import GoalwardError
from goalward.cli.main import main

SHIPPED = Path(__file__).parents[2] / "experiments"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def planned(text):
    Path("sweep.toml").write_text(text, encoding="utf-8")
    return goalward.sweep("sweep.toml", dry_run=True).entries


def states(text):
    return {entry.name: entry.state for entry in planned(f'out = "out"\nenv = "FetchPush"\n{text}')}


def test_lists_are_crossed_one_seed_at_a_time():
    entries = planned(
        'steps = 2000\n[grid]\nseed = [0, 1]\nshaping = ["none", "arccos"]\nenv = ["FetchPush"]'
    )
    assert [entry.name for entry in entries] == [
        "FetchPush,shaping=none,seed=0",
        "FetchPush,shaping=arccos,seed=0",
        "FetchPush,shaping=none,seed=1",
        "FetchPush,shaping=arccos,seed=1",
    ]
    assert {entry.point.settings.steps for entry in entries} == {2000}
    assert list(Path().iterdir()) == [Path("sweep.toml")]


def test_tables_vary_together_and_grids_add_up_without_repeats():
    entries = planned("""
        env = "FetchPush"
        [[grid]]
        variant = [{}, { agent = "sac", gradient = "mvd" }]
        [[grid]]
        agent = ["ddpg", "td3"]
        actor_layers = [[128, 128, 128], [8]]
    """)
    found = [(s.agent, s.gradient, s.actor_layers[0]) for s in (entry.point.settings for entry in entries)]
    assert Counter(found) == Counter(
        [
            ("ddpg", "reparam", 128),
            ("sac", "mvd", 128),
            ("ddpg", "reparam", 8),
            ("td3", "reparam", 128),
            ("td3", "reparam", 8),
        ]
    )


def test_a_file_saved_on_windows_reads_the_same():
    Path("saved.toml").write_bytes(
        b'\xef\xbb\xbfenv = "FetchPush"\r\n[grid]\r\nactor-lr = ["1e-3", 2e-3]\r\n'
    )
    entries = goalward.sweep("saved.toml", dry_run=True).entries
    assert [entry.point.settings.actor_lr for entry in entries] == [0.001, 0.002]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('env = "FetchPush"', "needs a [grid]"),
        ("[grid]\nseed = [0]", "has no env"),
        ('[grid]\nenv = ["FetchPush", "FetchPusj"]', "did you mean 'FetchPush'"),
        ('env = "FetchPush"\n[grid]\nseeds = [0]', "did you mean 'seed'"),
        ('env = "FetchPush"\nseed = [0, 1]\n[grid]\ntau = [0.1]', "goes directly under [grid]"),
        ('env = "FetchPush"\n[grid]\nseed = []', "must list 1 to"),
        ('env = "FetchPush"\n[grid]\ngamma = [0.9, 1.5]', "gamma must be"),
        ('env = "FetchPush"\n[grid]\nactor_layers = [64, 64]', "a list of 1 to 16 widths"),
        (
            'env = "FetchPush"\n[grid]\ngradient = ["reparam", "mvd"]',
            "FetchPush,gradient=mvd,seed=0: gradient",
        ),
        ('env = "FetchPush"\n[grid]\nseed = [0]\nv = [{ seed = 1 }]', "both set seed"),
        ('env = "Pendulum-v1"\n[grid]\nenv_kwargs.g = [1, 2]', "must be a list of tables"),
        ('env = "FetchPush"\n[grid]\nseed = [0]\nout = "x"', "out belongs at the top"),
        ('env = "FetchPush"\nout = 3\n[grid]\nseed = [0]', "out must be text"),
        ('env = "FetchPush"\nout = "sweep.toml"\n[grid]\nseed = [0]', "sweep.toml"),
        (f'env = "FetchPush"\n[grid]\nseed = {[*range(400)]}\nupdates = {[*range(1, 401)]}', "160,000 runs"),
        ("[grid", "not valid TOML"),
    ],
    ids=lambda text: text[-30:],
)
def test_a_bad_file_is_refused_before_anything_is_written(text, message, capsys):
    Path("sweep.toml").write_text(text)
    assert main(["sweep", "sweep.toml"]) == 2
    assert message in capsys.readouterr().err
    assert list(Path().iterdir()) == [Path("sweep.toml")]


@pytest.mark.parametrize(
    ("flags", "message"),
    [({"workers": 0}, "workers must be"), ({"workers": 2, "scheduler": "x"}, "this machine")],
)
def test_bad_flags_are_refused(flags, message):
    with pytest.raises(GoalwardError, match=message):
        goalward.sweep({"grid": {"env": "FetchPush"}}, dry_run=True, **flags)


def test_a_function_is_opened_once_for_each_of_its_arguments():
    opened = []

    def pendulum(g, note=""):
        opened.append(g)
        return gym.make("Pendulum-v1", g=g)

    # These notes are too long for a name, would leave the folder, and differ only in what a name cannot hold.
    kwargs = [{"g": 1, "note": "é" * 300}, {"g": 2, "note": "../../a"}, {"g": 2, "note": "..?..?a"}]
    sweep = goalward.sweep({"env": pendulum, "grid": {"env_kwargs": kwargs, "seed": range(2)}}, dry_run=True)
    assert opened == [1, 2, 2]
    assert len({entry.name for entry in sweep.entries}) == 6
    assert all(
        entry.run.path.parent == sweep.out and len(entry.name.encode()) < 200 for entry in sweep.entries
    )


def test_functions_of_one_name_are_refused():
    with pytest.raises(GoalwardError, match="both called"):
        goalward.sweep({"grid": {"env": [lambda: None, lambda: None]}}, dry_run=True)


def test_runs_already_there_are_known_by_their_settings():
    write_run(Path("out/FetchPush,seed=0"), [0.5, 1.0], seed=0)
    write_run(Path("out/FetchPush,seed=1"), [0.5], share=0.5, seed=1)
    assert states('[grid]\nseed = [0, 1]\nagent = ["ddpg", "td3"]') == {
        "FetchPush,seed=0": "finished",
        "FetchPush,seed=1": "partial",
        "FetchPush,agent=td3,seed=0": "new",
        "FetchPush,agent=td3,seed=1": "new",
    }


def test_a_run_with_other_settings_is_reported_and_left_alone(capsys):
    write_run(Path("out/FetchPush,seed=0"), [1.0], gamma=0.9)
    before = Path("out/FetchPush,seed=0/config.toml").read_text()
    assert states("gamma = 0.95\n[grid]\nseed = [0]") == {"FetchPush,seed=0": "conflict"}
    assert main(["sweep", "sweep.toml"]) == 1
    assert "gamma is 0.9 there and 0.95 in the sweep" in capsys.readouterr().err
    assert Path("out/FetchPush,seed=0/config.toml").read_text() == before


@pytest.mark.parametrize("name", sorted(file.name for file in SHIPPED.glob("*.toml")))
def test_a_shipped_file_costs_what_it_says(name, capsys):
    if name.startswith("mvd"):
        pytest.importorskip("pybullet_envs_gymnasium")
    runs, steps = re.search(r"([\d,]+) runs and ([\d,]+) steps", (SHIPPED / name).read_text()).groups()
    assert main(["sweep", str(SHIPPED / name), "--dry-run"]) == 0
    assert f"{runs} new; {steps} steps to go" in capsys.readouterr().out
