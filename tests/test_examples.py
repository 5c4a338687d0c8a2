"""The examples and the tutorial, run as a reader would run them."""

import re
import runpy
import shlex
import shutil

import pytest

import goalward
from goalward.cli.main import main


@pytest.fixture
def examples(pytestconfig, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(pytestconfig.rootpath / "examples")
    return pytestconfig.rootpath / "examples"


def test_own_head(examples, capsys):
    run = runpy.run_path(str(examples / "own_head.py"))["run"]
    there, near, far = map(float, re.findall(r"([\d.]+) steps to go", capsys.readouterr().out))
    assert there < 1 < near < far
    assert run.metrics[-1]["success_rate"] >= 0.9
    with pytest.raises(goalward.GoalwardError, match="needs the same head="):
        goalward.resume(run, env=f"{examples / 'puck.py'}:make_env", steps=50_000)


def test_own_critic_and_potential(examples):
    run = runpy.run_path(str(examples / "own_critic.py"))["run"]
    assert run.metrics[-1]["success_rate"] >= 0.9
    assert run.settings.custom == ("critic", "potential")


def test_the_tutorial(examples):
    text = (examples.parent / "docs" / "tutorial.md").read_text()
    environment, using = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    assert environment in (examples / "puck.py").read_text()
    shutil.copy(examples / "puck.py", "puck.py")
    commands = re.findall(r"^goalward (.*)", text, re.MULTILINE)
    assert [main(shlex.split(line)) for line in commands] == [0, 0, 0, 0]
    names = {}
    exec(using, names)
    assert names["info"]["is_success"]
