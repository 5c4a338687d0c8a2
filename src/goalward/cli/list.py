from goalward.cli.output import print_table
from goalward.envs.builtin import TASKS
from goalward.envs.sources import BULLET
from goalward.settings.schema import AGENTS, CRITICS, PRESETS
from goalward.studies import STUDIES


def run() -> None:
    """Show the tasks, presets, agents, critics and studies."""
    tasks = {
        name: f"{task.sizes[0]} observed, {task.traits.actions} actions, {task.traits.episode_steps} steps"
        for name, task in TASKS.items()
    }
    sections = {
        "Tasks with goals": tasks,
        "Tasks without goals (the bullet extra; any Gymnasium id works too)": dict.fromkeys(BULLET, ""),
        "Presets": PRESETS,
        "Agents": AGENTS,
        "Critics": CRITICS,
        "Studies": STUDIES,
    }
    for i, (title, entries) in enumerate(sections.items()):
        print("\n" * bool(i) + title)
        print_table([("", name, text) for name, text in entries.items()])
