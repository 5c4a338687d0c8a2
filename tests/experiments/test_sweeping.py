"""Real sweeps of tiny runs: on local workers, through the command, and on a Dask cluster."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
import tomli_w

import goalward
from goalward import GoalwardError, Run
from goalward.cli.main import main
from goalward.experiments import local
from goalward.experiments.board import open_board
from goalward.experiments.grid import read_grid
from goalward.machine import own_cores, shared_out
from goalward.runs.progress import saved_progress

TINY = {
    "env": "faulty_env.py:make",
    "agent": "ddpg",
    "steps": 400,
    "copies": 1,
    "cycle_steps": 50,
    "updates": 2,
    "batch_size": 8,
    "warmup_steps": 0,
    "actor_layers": [4],
    "critic_layers": [4],
    "eval_every": 200,
    "eval_episodes": 1,
    "out": "out",
}


def with_faults(*faults):
    return TINY | {"grid": {"env_kwargs": [{"fault": fault} for fault in faults]}}


def curves(sweep):
    """By fault, everything in the log but the clock."""
    return {
        run.settings.env_kwargs["fault"]: [row | {"seconds": None} for row in run.metrics]
        for run in sweep.runs
    }


def until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@contextlib.contextmanager
def working_in(folder):
    shutil.copy(Path(__file__).with_name("faulty_env.py"), folder)
    with contextlib.chdir(folder):
        yield folder


@pytest.fixture
def here(tmp_path):
    with working_in(tmp_path):
        yield tmp_path


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    """A local sweep in which one run raises and one run's worker is killed."""
    with working_in(tmp_path_factory.mktemp("local")) as folder:
        seen = []
        sweep = goalward.sweep(
            with_faults("die-once", "raise", "none"),
            workers=2,
            on_progress=lambda s: seen.append(len(s.running)),
        )
        return folder, curves(sweep), sweep.problems, seen


def test_a_failed_run_does_not_stop_the_others(swept):
    folder, finished, problems, _ = swept
    assert set(finished) == {"die-once", "none"}
    [(name, problem)] = problems.items()
    assert "the gearbox fell off" in problem
    assert "faulty_env.py" in (folder / "out" / name / "error.txt").read_text()


def test_a_killed_workers_run_resumes_on_another(swept):
    folder, finished, _, _ = swept
    assert (folder / "died").exists()
    assert [row["steps"] for row in finished["die-once"]] == [200, 400]
    # A resumed run has fresh episodes, so one that had started again would match the other throughout.
    assert finished["die-once"][0] == finished["none"][0]
    assert finished["die-once"][1] != finished["none"][1]


def test_progress_shows_the_runs_under_way(swept):
    *_, seen = swept
    assert (seen[0], max(seen), seen[-1]) == (0, 2, 0)


@pytest.mark.skipif(len(own_cores()) < 2, reason="needs two cores to pin workers to")
def test_workers_are_pinned_apart(swept):
    folder, *_ = swept
    first, second = {frozenset(json.loads(file.read_text())) for file in folder.glob("worker-*")}
    assert not first & second
    assert first | second == set(own_cores())


@pytest.mark.parametrize(
    ("steps", "free", "workers"),
    # A Hand run with a million steps in its buffer peaks at 2.2 GB: see docs/benchmarks.md.
    [([10_000], 16e9, 8), ([10_000, 1_000_000], 16e9, 6), ([10_000_000], 32e9, 3), ([10_000], 1e9, 1)],
)
def test_by_default_the_workers_still_fit_in_memory_with_full_buffers(monkeypatch, steps, free, workers):
    monkeypatch.setattr(local, "usable_cores", lambda: 8)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=free))
    points = read_grid({"env": "HandManipulateEggFull", "buffer_steps": 10**8, "grid": {"steps": steps}})
    assert local.default_workers(points) == workers


@pytest.mark.parametrize(("cores", "workers"), [(8, 2), (7, 3), (2, 2), (2, 5), (1, 3)])
def test_cores_are_shared_out_evenly(cores, workers):
    blocks = shared_out(range(cores), workers)
    loads = [sum(core in block for block in blocks) for core in range(cores)]
    assert all(blocks)
    assert sum(loads) == max(cores, workers)
    assert max(loads) - min(loads) <= 1


def test_a_second_sweep_leaves_finished_runs_alone(swept):
    folder, *_ = swept
    before = {file: file.stat().st_mtime_ns for file in folder.glob("out/*/**/*")}
    with contextlib.chdir(folder):
        assert len(goalward.sweep(with_faults("none", "die-once")).runs) == 2
    assert before == {file: file.stat().st_mtime_ns for file in folder.glob("out/*/**/*")}


def test_a_run_that_always_crashes_fails_the_command(here, monkeypatch, capsys):
    monkeypatch.setattr(local, "ATTEMPTS", 1)
    Path("sweep.toml").write_text(tomli_w.dumps(with_faults("die")))
    assert main(["sweep", "sweep.toml"]) == 1
    assert "its worker died" in capsys.readouterr().err


@pytest.mark.parametrize("whole_group", [True, False], ids=["ctrl-c", "sweep-killed"])
def test_a_stopped_sweep_saves_its_runs_and_leaves_no_worker(here, whole_group):
    endless = TINY | {"steps": 10**8, "eval_every": 10**8, "buffer_steps": 1000, "grid": {"seed": [0, 1]}}
    Path("sweep.toml").write_text(tomli_w.dumps(endless))
    command = [sys.executable, "-m", "goalward", "sweep", "sweep.toml", "--workers", "1"]
    with psutil.Popen(command, start_new_session=True, stderr=subprocess.PIPE, text=True) as process:
        try:
            until(lambda: list(here.glob("worker-*")))
            os.killpg(process.pid, signal.SIGINT) if whole_group else process.kill()
            errors = process.communicate(timeout=120)[1]  # ends only once no worker holds the pipe
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    assert process.returncode == (130 if whole_group else -signal.SIGKILL)
    assert "Traceback" not in errors
    first, second = goalward.sweep("sweep.toml", dry_run=True).entries
    assert (first.state, second.state) == ("partial", "new")
    assert saved_progress(first.run).steps >= 250


def test_two_sweeps_cannot_share_a_folder(here):
    with open_board(here / "out"), pytest.raises(GoalwardError, match="another sweep is running"):
        goalward.sweep(with_faults("none"))


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A scheduler and two workers, started as the docs start them, from a folder of their own."""
    distributed = pytest.importorskip("distributed")
    folder = tmp_path_factory.mktemp("dask")
    private = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", "dask.json"]
    processes = []

    def start(*arguments):
        processes.append(psutil.Popen([sys.executable, "-m", "dask", *arguments, *private], cwd=folder))

    try:
        start("scheduler", "--port", "0")
        for _ in range(2):
            start("worker", "--nthreads", "1", "--no-nanny", "--local-directory", ".")
        with distributed.Client(
            scheduler_file=folder / "dask.json", timeout=120, set_as_default=False
        ) as client:
            client.wait_for_workers(2, timeout=120)
            yield client, processes
    finally:
        for process in processes:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
            process.wait()


def test_the_cluster_listens_on_loopback_only(cluster):
    _, processes = cluster
    alive = [process for process in processes if process.poll() is None]
    assert {each.laddr.ip for process in alive for each in process.net_connections()} == {"127.0.0.1"}


def test_workers_that_cannot_see_the_folder_are_refused(cluster, here, monkeypatch):
    client, _ = cluster
    # To the workers, a board that is gone looks just like a folder on another machine.
    monkeypatch.setattr("tempfile.mkdtemp", lambda **_: here / "elsewhere")
    monkeypatch.setattr(Path, "chmod", lambda *_: None)
    with pytest.raises(GoalwardError, match="a folder that every worker has at the same path"):
        goalward.sweep(with_faults("none"), scheduler=client.scheduler.address)
    assert not list(here.glob("out/*/config.toml"))


def test_dask_gives_the_same_curves_and_survives_a_killed_worker(cluster, swept, here):
    client, processes = cluster
    sweep = goalward.sweep(with_faults("die-once", "raise", "none"), scheduler=client.scheduler.address)
    assert int(Path("died").read_text()) in [process.pid for process in processes]
    assert curves(sweep) == swept[1]
    assert sweep.problems == swept[2]
    assert list(client.run(own_cores).values()) == [own_cores()]


def test_a_sweeps_run_is_the_one_that_train_gives(swept, here):
    settings = {name: value for name, value in TINY.items() if name != "out"}
    goalward.train(**settings, env_kwargs={"fault": "none"}, out="alone")
    assert [row | {"seconds": None} for row in Run(here / "alone").metrics] == swept[1]["none"]
