"""`report.html`. It is built as a tree of elements, so that a user's names can only ever be text."""

import base64
import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

from goalward.experiments import plots
from goalward.experiments.comparison import SCORES, Comparison
from goalward.experiments.grouping import METHOD_SETTINGS
from goalward.experiments.naming import spelled
from goalward.experiments.statistics import LEAST_SEEDS, LEAST_TASKS
from goalward.experiments.tables import Record
from goalward.text import counted

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1c1c1c; background: #fff; max-width: 78rem;
       margin: 2rem auto; padding: 0 1rem }
h1, h3, p, li { overflow-wrap: anywhere } h2 { margin-top: 2.2rem } h3 { margin-bottom: .3rem }
p { max-width: 52rem; color: #444 } img { max-width: 100%; display: block; margin: 1rem 0; zoom: .7 }
div { overflow-x: auto } summary { cursor: pointer; margin: .6rem 0 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; font-size: 14px }
th, td { padding: .3rem .55rem; text-align: left; border-bottom: 1px solid #ddd; vertical-align: top }
th { border-bottom-color: #555; vertical-align: bottom } td + td { white-space: pre }
details td + td { white-space: normal }
.better { color: #00583f; background: #e2f4ec } .worse { color: #8a3200; background: #fceadf }
"""
_BANDS = {"interval": "a 95% interval for that mean", "std": "one standard deviation over seeds either side"}
_NOTHING = "–"
Text = str | tuple[str, str]
"""A table's cell, perhaps with a class."""


def page(
    title: str,
    comparison: Comparison,
    summary: Sequence[Record],
    overall: Sequence[Record],
    left_out: Sequence[str],
    pictures: Mapping[str, Path],
    band: plots.Band,
) -> bytes:
    root = Element("html", lang="en")
    head, body = SubElement(root, "head"), SubElement(root, "body")
    SubElement(head, "meta", charset="utf-8")
    SubElement(head, "meta", name="viewport", content="width=device-width, initial-scale=1")
    _add(head, "title", f"{title}: goalward report")
    _add(head, "style", _STYLE)
    _add(body, "h1", title)
    _introduction(body, comparison, left_out)
    _add(body, "h2", "Learning curves")
    _add(
        body,
        "p",
        f"A thick line is the mean of a group's finished runs, and its band is {_BANDS[band]}. "
        "It ends with the shortest of them; thin lines are the runs that went on.",
    )
    _picture(body, pictures, "curves-steps", "Learning curves against environment steps")
    _picture(body, pictures, "curves-seconds", "Learning curves against seconds")
    _each_task(body, comparison, summary)
    _picture(body, pictures, "differences", "Each group's difference from the baseline")
    if len(comparison.shared_tasks) > 1:
        _across_tasks(body, comparison, overall)
        _picture(body, pictures, "across-tasks", "Interquartile means and probabilities of improvement")
    _add(body, "h2", "What was run")
    _settings(body, comparison)
    _runs(body, comparison)
    return b"<!doctype html>\n" + tostring(root, encoding="utf-8", method="html")


def _add(parent: Element, tag: str, text: str) -> Element:
    element = SubElement(parent, tag)
    element.text = text
    return element


def _picture(body: Element, pictures: Mapping[str, Path], name: str, meaning: str) -> None:
    if name in pictures:
        content = base64.b64encode(pictures[name].read_bytes()).decode()
        SubElement(body, "img", alt=meaning, src=f"data:image/png;base64,{content}")


def _table(parent: Element, rows: Sequence[Mapping[str, Text]]) -> None:
    """A column with nothing in it is dropped."""
    columns = [name for name in rows[0] if any(row[name] != _NOTHING for row in rows)]
    table = SubElement(SubElement(parent, "div"), "table")
    header = SubElement(table, "tr")
    for name in columns:
        _add(header, "th", name)
    for row in rows:
        line = SubElement(table, "tr")
        for cell in map(row.__getitem__, columns):
            if isinstance(cell, str):
                _add(line, "td", cell)
            else:
                _add(line, "td", cell[0]).set("class", cell[1])


def _number(value: float, sign: str = "") -> str:
    """Rates get two decimals, and large returns none."""
    decimals = 2 if abs(value) < 10 else max(0, 2 - int(math.log10(abs(value))))
    return f"{value:{sign},.{decimals}f}"


def _interval(row: Record, name: str, sign: str = "") -> str:
    if row[name] is None:
        return _NOTHING
    value, low, high = row[name], row[f"{name}_low"], row[f"{name}_high"]
    return _number(value, sign) + ("" if low is None else f" [{_number(low)}, {_number(high)}]")


def _introduction(body: Element, comparison: Comparison, left_out: Sequence[str]) -> None:
    results = [result for group in comparison.groups for result in group.results]
    groups, unfinished = len(comparison.groups), sum(not result.finished for result in results)
    text = f"{counted(len(results), 'run')} in {counted(groups, 'group')} on "
    text += f"{counted(len(comparison.cells), 'task')}. Brackets hold 95% intervals."
    if groups > 1:
        text += f" The baseline is {comparison.baseline.label}."
    if unfinished:
        text += f" Unfinished, and so drawn but not scored: {counted(unfinished, 'run')}."
    if groups > plots.MOST_DRAWN:
        text += (
            f" The figures show the baseline and the {plots.MOST_DRAWN - 1} groups with the greatest area."
        )
    _add(body, "p", text)
    if left_out:
        _add(body, "h2", "Left out")
        reasons = SubElement(body, "ul")
        for reason in left_out:
            _add(reasons, "li", reason)


def _each_task(body: Element, comparison: Comparison, summary: Sequence[Record]) -> None:
    _add(body, "h2", "Each task")
    _add(
        body,
        "p",
        "Final is a run's last evaluation, and area is its curve's mean height. Times to the threshold are "
        "medians, in which a run that never got there counts as the slowest. A difference is better or worse "
        "when its interval excludes zero. Each is judged alone, so where nothing differs about one in twenty "
        "still does; and “not shown” does not mean equal.",
    )
    for task, measure in comparison.measures.items():
        rows = [row for row in summary if row["task"] == task]
        _add(body, "h3", f"{task}: {measure.replace('_', ' ')}")
        _table(body, [_task_row(row) for row in rows])
        if any(row["equal_lengths"] is False for row in rows):
            _add(
                body,
                "p",
                "* These runs and the baseline's are not all of one length; each is scored over its own.",
            )


def _task_row(row: Record) -> dict[str, Text]:
    lengths = dict.fromkeys(f"{row[end]:,}" for end in ("least_steps", "most_steps") if row["finished"])
    cells: dict[str, Text] = {
        "Group": row["group"],
        "Finished": f"{row['finished']} of {row['runs']}",
        "Steps": " to ".join(lengths) or _NOTHING,
        "Final": _interval(row, "final"),
        "Area": _interval(row, "area"),
    }
    if row["threshold"] is not None:
        known = row["reached"] is not None
        cells[f"Reached {row['threshold']:g}"] = (
            f"{row['reached']} of {row['finished']}" if known else _NOTHING
        )
        for clock in ("steps", "seconds"):
            median = row[f"{clock}_to_threshold"]
            otherwise = "not reached" if known else _NOTHING
            cells[f"{clock.title()} to it"] = otherwise if median is None else f"{median:,.0f}"
    for score in SCORES:
        verdict, mark = row[f"{score}_verdict"], "" if row["equal_lengths"] else " *"
        text = f"{_interval(row, f'{score}_difference', '+')}\n{verdict}{mark}"
        cells[f"{score.title()} − baseline"] = (text, verdict.replace(" ", "-")) if verdict else _NOTHING
    return cells


def _across_tasks(body: Element, comparison: Comparison, overall: Sequence[Record]) -> None:
    tasks = comparison.shared_tasks
    text = (
        f"Over {', '.join(tasks)}. The interquartile mean is of the middle half of a group's runs. The "
        "probability of improvement is the chance that a run beats one of the baseline on the same task. "
        "The mean's interval comes from resampling the seeds within each task, "
        f"and needs {LEAST_TASKS} tasks of {LEAST_SEEDS} seeds. "
        "A group that lacks some tasks cannot be ranked against the others by its mean, and is not drawn."
    )
    if any(comparison.measures[task] == "mean_return" for task in tasks):
        text += " Returns are scaled so that each task's worst evaluation is 0 and its best is 1."
    _add(body, "h2", "Across tasks")
    _add(body, "p", text)
    rows: dict[str, dict[str, Text]] = {}
    for row in overall:
        cells = rows.setdefault(
            row["group"], {"Group": row["group"], "Tasks": f"{row['tasks']} of {len(tasks)}"}
        )
        cells[f"{row['score'].title()}: interquartile mean"] = _interval(row, "iqm")
        cells[f"{row['score'].title()}: probability of improvement"] = _interval(row, "improvement")
    _table(body, list(rows.values()))


def _folded(body: Element, heading: str, rows: Iterable[Mapping[str, Text]]) -> None:
    if rows := list(rows):
        details = SubElement(body, "details")
        _add(details, "summary", heading)
        _table(details, rows)


def _settings(body: Element, comparison: Comparison) -> None:
    """Labels are short, so here is all that they leave unsaid."""
    cells = comparison.every_cell()
    examples = [cell.results[0] for cell in cells]
    differing = [name for name in METHOD_SETTINGS if len({r.settings[name] for r in examples}) > 1]
    _folded(
        body,
        "Every setting that differs between groups or tasks",
        (
            {
                "Group": cell.group.label,
                "Task": cell.task,
                **{name: spelled(cell.results[0].settings[name]) for name in differing},
            }
            for cell in (cells if differing else [])
        ),
    )
    common = (name for name in METHOD_SETTINGS if name not in differing)
    _folded(
        body,
        "The settings of all runs",
        ({"Setting": name, "Value": spelled(examples[0].settings[name])} for name in common),
    )


def _runs(body: Element, comparison: Comparison) -> None:
    rows = []
    for cell in comparison.every_cell():
        for result in cell.results:
            last = result.rows[-1] if result.rows else {"steps": 0, "seconds": 0}
            rows.append(
                {
                    "Run": result.name,
                    "Task": cell.task,
                    "Group": cell.group.label,
                    "Seed": str(result.settings["seed"]),
                    "State": "finished" if result.finished else "unfinished",
                    "Steps": f"{last['steps']:,} of {result.settings['steps']:,}",
                    "Seconds": f"{last['seconds']:,.0f}",
                    "Last score": _number(last[cell.measure]) if result.rows else _NOTHING,
                }
            )
    _folded(body, "Every run", rows)
