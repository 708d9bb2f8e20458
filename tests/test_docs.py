"""The manual's code runs, its tables are current, and its links lead somewhere."""

import ast
import importlib.metadata
import importlib.util
import inspect
import re
import runpy
import tomllib
from pathlib import Path

import pytest

import agents
import comm_envs
from agents.studies.sweep import _planned

ROOT = Path(__file__).parents[1]
OPTIONAL = {"stable_baselines3": "stable_baselines3", "agents.train(": "torch"}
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
            assert anchor in [
                re.sub(r"[^\w-]", "", each.lower().replace(" ", "-")) for each in headings
            ]
    for config in map(tomllib.loads, blocks(page, "toml")):
        if config.get("algorithm") != "ppo" or importlib.util.find_spec("torch"):
            (_planned if {"grid", "seeds"} & config.keys() else agents.make_spec)(config)
    names = {}
    for code in blocks(page, "python"):
        needed = [name for sign, name in OPTIONAL.items() if sign in code]
        if all(map(importlib.util.find_spec, needed)):
            exec(code, names)


def test_the_api_reference_explains_every_argument():
    reference = runpy.run_path(str(ROOT / "docs/reference.py"))
    entries = list(reference["documented"]())
    assert len(entries) > 100
    for _, name, owner in entries:
        for parameter in reference["parameters"](owner) or ():
            assert re.search(rf"^    \**{parameter.name}: ", inspect.getdoc(owner), re.M), name


def test_both_packages_give_the_installed_version():
    assert agents.__version__ == comm_envs.__version__ == importlib.metadata.version("comm-envs")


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


def test_no_general_module_imports_or_names_a_game():
    ours = [
        env for env in map(default_batch, comm_envs.game_ids()) if "comm_envs" in str(type(env))
    ]
    names = {type(env).__name__ for env in ours} | {type(env.config).__name__ for env in ours}
    roles = {role for env in ours for role in env.roles}
    assert len(ours) >= 3
    particular = {"games", "presets", "papers", "pretrained"}
    for source in (*ROOT.glob("comm_envs/**/*.py"), *ROOT.glob("agents/**/*.py")):
        is_list_of_plug_ins = source == ROOT / "comm_envs/__init__.py"
        is_particular = (
            particular & set(source.relative_to(ROOT).parts) and source.stem != "neutral"
        )
        if is_particular or is_list_of_plug_ins:
            continue
        code = source.read_text()
        assert not [name for name in names if name in code], source
        assert not re.search(r"comm_envs\.games\.|presets\.(?!neutral)", code), source
        texts = {node.value for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Constant)}
        assert not texts & roles, source


def default_batch(env_id):
    return comm_envs.make_batch(env_id, 1)


def test_every_form_of_import_is_seen():
    code = "import a.b as c, d\nfrom e import f\ndef g():\n    from h.i import j"
    assert set(imported_names(code)) == {"a.b", "d", "e.f", "h.i.j"}
