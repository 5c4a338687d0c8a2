import json
import os
import shlex
import signal
import subprocess
import sys
import time

import imageio.v2 as imageio
import pytest
import worlds

import goalward
from goalward.cli.main import COMMANDS, main

FLAGS = [
    word
    for name, value in worlds.TINY_GOALS.items()
    for word in (
        f"--{name.replace('_', '-')}",
        ",".join(map(str, value)) if isinstance(value, tuple) else str(value),
    )
]


def test_help_imports_nothing_heavy():
    script = "import sys; from goalward.cli.main import main; main(['--help']); print(*sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert set(COMMANDS) <= set(printed)
    assert not {"jax", "numpy"} & set(printed)


@pytest.mark.parametrize("name", [name for name in COMMANDS if name != "study"])
def test_every_command_has_help(name, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([name, "--help"])
    assert f"goalward {name}" in capsys.readouterr().out


@pytest.mark.parametrize(("given", "kept"), [({}, "false"), ({"XLA_PYTHON_CLIENT_PREALLOCATE": "1"}, "1")])
def test_a_command_leaves_gpu_memory_to_others_unless_told(given, kept, monkeypatch):
    monkeypatch.setattr(os, "environ", dict(given))
    assert main(["list"]) == 0
    assert os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] == kept


def test_list_and_check_and_study(capsys, tmp_path):
    assert main(["list"]) == main(["check", "Pendulum-v1", "--env-kwargs", "g=3.0"]) == main(["study"]) == 0
    printed = capsys.readouterr().out
    assert all(
        word in printed for word in ("HandManipulatePenFull", "wide-norm", "lqr-noise", "can be trained on")
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("trian", "did you mean 'train'"),
        ("train", "name a task"),
        ("train FetchPsh", "did you mean 'FetchPush'"),
        ("train FetchPush --stpes 5", "did you mean '--steps'"),
        ("train FetchPush --shaping distnace", "did you mean 'distance'"),
        ("train FetchPush --steps -5", "steps must be"),
        ("train FetchPush --config none.toml", "cannot read none.toml"),
        ("train FetchPush --time-limit 5", "fixed benchmark task"),
        ("eval nowhere", "there is no run in nowhere"),
        ("resume nowhere", "there is no run in nowhere"),
        ("study triangel --out x", "did you mean 'triangle'"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(words, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(words.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not list(tmp_path.iterdir())


def test_the_printed_next_command_works_and_json_stays_clean(command, tmp_path):
    env = f"{worlds.__file__}:PrintsFromC"
    trained = command("train", env, "--steps", 200, "--out", "my run", *FLAGS, cwd=tmp_path)
    assert "\x1b" not in trained.stdout
    hint = next(line for line in trained.stdout.splitlines() if line.startswith("Next:"))
    evaluated = command(*shlex.split(hint)[2:], "--episodes", 7, "--json", cwd=tmp_path)
    assert json.loads(evaluated.stdout)["episodes"] == 7
    assert "noise from C" in evaluated.stderr


def test_sigterm_saves_and_a_kill_loses_nothing(command, tmp_path):
    env, run = f"{worlds.__file__}:Point", goalward.Run(tmp_path)

    def stopped_by(number, *arguments):
        rows = len(run.metrics)
        process = subprocess.Popen(
            [sys.executable, "-m", "goalward", *arguments], stderr=subprocess.PIPE, text=True
        )
        while len(run.metrics) == rows and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(number)
        return process.communicate()[1], process.returncode

    message, status = stopped_by(
        signal.SIGTERM, "train", env, "--steps", "1000000", "--out", str(tmp_path), *FLAGS
    )
    assert status == 128 + signal.SIGTERM
    assert stopped_by(signal.SIGKILL, *shlex.split(message.partition("goalward ")[2]))[1] == -signal.SIGKILL
    total = run.metrics[-1]["steps"] + 2000
    assert [row["steps"] for row in goalward.resume(run, env=env, steps=total).metrics] == list(
        range(1000, total + 1, 1000)
    )
    again = command("resume", tmp_path)
    assert (again.returncode, "finished" in again.stdout) == (0, True)


def test_a_script_without_a_main_guard_trains_a_slow_closure_once(tmp_path):
    script = f"""
import sys; sys.path.insert(0, {str(worlds.__file__.rpartition("/")[0])!r})
import goalward, worlds, time
print("top of the script")
class Slow(worlds.Centre):
    def step(self, action):
        time.sleep(0.002)
        return super().step(action)
print(goalward.train(lambda: Slow(), steps=100, agent="ddpg", out="run", **worlds.TINY).metrics[-1]["steps"])
"""
    (tmp_path / "script.py").write_text(script)
    assert (
        subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path, text=True)
        == "top of the script\n100\n"
    )


def test_a_video_shows_moving_frames(tmp_path):
    settings = worlds.TINY | {"steps": 100, "agent": "ddpg", "time_limit": 12}
    run = goalward.train("Pendulum-v1", out=tmp_path, **settings)
    assert main(["eval", str(run.path), "--episodes", "1", "--video", str(tmp_path / "a.mp4")]) == 0
    with imageio.get_reader(tmp_path / "a.mp4") as reader:
        frames = list(reader.iter_data())
    assert len(frames) == 12
    assert (frames[0] != frames[-1]).any()
