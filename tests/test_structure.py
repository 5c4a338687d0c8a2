import re

# docs/architecture.md gives the same order.
LAYERS = """settings gradients quasimetrics shaping envs networks agents replay runs training studies
experiments cli"""


def test_a_folder_imports_only_from_those_before_it(pytestconfig):
    order, package = LAYERS.split(), pytestconfig.rootpath / "src" / "goalward"
    assert {file.parent.name for file in package.glob("*/__init__.py")} == set(order)
    backwards = [
        (file.name, imported)
        for rank, folder in enumerate(order)
        for file in (package / folder).glob("*.py")
        for imported in re.findall(r"(?:from|import) goalward\.(\w+)", file.read_text())
        if imported in order[rank + 1 :]
    ]
    assert backwards == []
