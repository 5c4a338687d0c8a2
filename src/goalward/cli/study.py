import importlib
from collections.abc import Sequence

from goalward.cli.output import print_table
from goalward.cli.parsing import call_with_flags
from goalward.errors import unknown_name
from goalward.studies import STUDIES


def run(arguments: Sequence[str]) -> int:
    """Each study has flags of its own, so its name is read first."""
    name, *flags = arguments or ["--help"]
    if name in ("-h", "--help"):
        print("usage: goalward study NAME --out DIR ...\n")
        print_table([("", name, summary) for name, summary in STUDIES.items()])
        print("\n`goalward study NAME --help` shows a study's own flags.")
        return 0
    if name not in STUDIES:
        raise unknown_name("study", name, STUDIES)
    study = importlib.import_module(f"goalward.studies.{name.replace('-', '_')}")
    print(call_with_flags(study.run, f"study {name}", flags))
    return 0
