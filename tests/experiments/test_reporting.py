"""Reports on made-up runs whose numbers can be worked out on paper."""

import csv
import subprocess
import sys
from html.parser import HTMLParser

import numpy as np
import pytest
from experiments.synthetic_runs import write_run

import goalward
from goalward.cli.main import main
from goalward.experiments import plots
from goalward.experiments.comparison import Comparison
from goalward.experiments.results import read_results
from goalward.experiments.tables import summary_rows

ODD_NAME = '=1+1 <b>"$\\frac$"</b> & co'


def table(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def compared(folder):
    return Comparison(read_results(folder)[0], None, 0.9, None)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Reported on by the command, in a process that says what it imported."""
    folder = tmp_path_factory.mktemp("runs")
    for seed, end in enumerate((0.2, 0.3, 0.4)):
        write_run(folder / f"push/ddpg{seed}", [0, 0, end, end], seed=seed)
        write_run(folder / f"push/td3{seed}", [0.8, 0.8, 0.8, 0.8 + seed / 10], agent="td3", seed=seed)
        for agent, level in ("ddpg", -200), ("td3", -900):
            write_run(folder / f"{agent}{seed}", [-1000, level + seed], "Pendulum-v1", agent=agent, seed=seed)
    write_run(folder / "push/unfinished", [1.0], share=0.25, seed=3)
    write_run(folder / "push/unstarted", [], seed=4)
    write_run(folder / "<i>odd", [0.5], ODD_NAME)
    write_run(folder / "damaged", [0.5], seed=5)
    (folder / "damaged/metrics.csv").write_text("steps,seconds,mean_return\n1,2,three\n")
    script = "import sys; from goalward.cli.main import main; assert main() == 0; print(*sys.modules)"
    flags = ["report", folder, "--baseline", "ddpg", "--return-threshold", "-500"]
    output = subprocess.run(
        [sys.executable, "-c", script, *flags], capture_output=True, text=True, check=True
    )
    (folder / "modules.txt").write_text(output.stdout)
    return folder


@pytest.fixture(scope="module")
def rows(folder):
    return {(row["task"], row["group"]): row for row in table(folder / "summary.csv")}


def test_it_imports_no_jax_and_no_simulator(folder):
    modules = set((folder / "modules.txt").read_text().split())
    assert "scipy" in modules
    assert not modules & {"jax", "gymnasium", "envpool", "mujoco"}


def test_unfinished_runs_are_counted_but_not_scored(rows):
    row = rows["FetchPush", "agent=ddpg"]
    assert (row["runs"], row["finished"]) == ("5", "3")
    assert float(row["final"]) == pytest.approx(0.3)
    assert float(row["final_sd"]) == pytest.approx(0.1)
    assert float(row["area"]) == pytest.approx(0.3 * (0.5 + 1) / 4)


def test_runs_that_never_reach_the_threshold_count_as_the_slowest(rows):
    columns = ("reached", "never_reached", "steps_to_threshold", "seconds_to_threshold")
    assert [rows["FetchPush", "agent=ddpg"][name] for name in columns] == ["0", "3", "", ""]
    assert [rows["FetchPush", "agent=td3"][name] for name in columns] == ["2", "1", "100000", "100"]
    assert [rows["Pendulum-v1", "agent=ddpg"][name] for name in columns] == ["3", "0", "50000", "50"]


def test_each_task_is_compared_with_the_baseline_on_its_own_measure(rows):
    columns = ("measure", "final_difference", "final_verdict")
    assert [rows["FetchPush", "agent=td3"][name] for name in columns] == ["success_rate", "0.6", "better"]
    assert [rows["Pendulum-v1", "agent=td3"][name] for name in columns] == ["mean_return", "-700", "worse"]


def test_across_tasks(folder):
    [row] = [
        r for r in table(folder / "across-tasks.csv") if (r["group"], r["score"]) == ("agent=td3", "final")
    ]
    assert (row["tasks"], row["improvement"]) == ("2", "0.5")
    # The middle four of six: two returns, on a scale from −1000 to −198, and two success rates.
    assert float(row["iqm"]) == pytest.approx((101 / 802 + 102 / 802 + 0.8 + 0.9) / 4, abs=1e-5)


def test_the_page_stands_alone_and_names_stay_text(folder, rows):
    page = Page(folder / "report.html")
    assert [link.partition(",")[0] for link in page.links] == ["data:image/png;base64"] * 4
    assert not page.tags & {"b", "i", "script", "link"}
    assert ODD_NAME in page.text
    assert "<i>odd" in page.text
    assert "metrics.csv is damaged" in page.text
    assert (f"'{ODD_NAME}", "agent=ddpg") in rows


def test_every_figure_comes_in_both_formats(folder):
    for name in ("curves-steps", "curves-seconds", "differences", "across-tasks"):
        assert (folder / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        assert (folder / f"{name}.pdf").read_bytes().startswith(b"%PDF")


def test_a_short_run_is_never_extended(tmp_path):
    write_run(tmp_path / "early", [0.5, 1.0], share=0.5, stop_at=0.9, seed=0)
    write_run(tmp_path / "late", [0.1, 0.2, 0.3, 0.4], stop_at=0.9, seed=1)
    write_run(tmp_path / "other", [0.1], stop_at=0.9, agent="td3")
    comparison = compared(tmp_path)
    panel = plots.curves(comparison, plots.drawn_groups(comparison), "steps", "std").axes[0]
    tail, mean, _ = (line.get_xydata() for line in panel.lines)
    np.testing.assert_allclose(mean, [[25_000, 0.3], [50_000, 0.6]])
    np.testing.assert_allclose(tail, [[50_000, 0.2], [75_000, 0.3], [100_000, 0.4]])
    top = panel.collections[0].get_paths()[0].vertices[:, 1].max()
    assert top == pytest.approx(0.6 + np.std([1.0, 0.2], ddof=1))
    ours, other = summary_rows(comparison)
    assert (ours["least_steps"], ours["most_steps"], other["equal_lengths"]) == (50_000, 100_000, False)


def test_a_sweep_that_has_only_begun_can_be_reported(tmp_path):
    write_run(tmp_path / "run", [])
    (tmp_path / "differences.png").write_text("from an earlier report")
    [row] = goalward.report(tmp_path).summary
    assert (row["runs"], row["finished"], row["final"]) == (1, 0, None)
    assert not (tmp_path / "differences.png").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing"], "there is no folder"),
        (["empty"], "there are no runs"),
        ([".", "--baseline", "sac"], "unknown baseline"),
        ([".", "--threshold", "90"], "threshold must be"),
    ],
)
def test_bad_input_is_refused(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    write_run(tmp_path / "run", [0.5])
    (tmp_path / "empty").mkdir()
    assert main(["report", *arguments]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "summary.csv").exists()
