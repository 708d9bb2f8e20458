"""The manual's code runs, its tables are current, and its links lead somewhere."""

import ast
import importlib.util
import re
import runpy
import tomllib
from pathlib import Path

import pytest

import agents
from agents.studies.sweep import _planned

ROOT = Path(__file__).parents[1]
every_page = pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def imported_names(code):
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "a relative import would escape this check"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@every_page
def test_a_page_works(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert page.read_text() == runpy.run_path(str(ROOT / "docs/tables.py"))["refreshed"](page), (
        "run `make tables`"
    )
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
    for config in map(tomllib.loads, blocks(page, "toml")):
        (_planned if "grid" in config else agents.make_spec)(config)
    names = {}
    for code in blocks(page, "python"):
        if "stable_baselines3" not in code or importlib.util.find_spec("stable_baselines3"):
            exec(code, names)


@pytest.mark.parametrize("package", ["comm_envs", "agents"])
def test_imports_run_down_the_architectures_tables(package):
    table = (
        (ROOT / "docs/architecture.md")
        .read_text()
        .split(f"| `{package}/` | Job |")[1]
        .split("\n\n")[0]
    )
    layers = [re.findall(r"`(\w+)", row.split("|")[1]) for row in table.splitlines()[2:]]
    depth = {name: level for level, names in enumerate(layers) for name in names}
    assert len(depth) >= 7
    parts = {path.stem for path in (ROOT / package).glob("[a-z]*") if path.name != "py.typed"}
    assert parts == depth.keys(), "every module needs a row"
    for source in (ROOT / package).rglob("*.py"):
        own = source.relative_to(ROOT / package).parts[0].removesuffix(".py")
        for name in imported_names(source.read_text()):
            top, part, *_ = [*name.split("."), ""]
            assert (package, top) != ("comm_envs", "agents"), source
            if top == package and own in depth and part in depth and own != part:
                assert depth[own] < depth[part], f"{source} imports {part}"


def test_every_form_of_import_is_seen():
    code = "import a.b as c, d\nfrom e import f\ndef g():\n    from h.i import j"
    assert set(imported_names(code)) == {"a.b", "d", "e.f", "h.i.j"}
