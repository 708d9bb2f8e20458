"""Makes the text of docs/api.md from the docstrings of the public names."""

import importlib
import inspect
import re
from collections.abc import Iterator
from typing import Any

MODULES = ("comm_envs", "comm_envs.analysis", "agents")
_SECTION = re.compile(r"^(Args|Attributes|Returns):\n", re.MULTILINE)
_INTRODUCTION = """# API reference

This page is generated from the docstrings by `make tables`. Shapes are written as in
`[worlds, agents, features]`. Every `plot_` function returns the matplotlib axes that it drew on.
Reports, summaries, sweeps, runs and teams all have [`to_frame`](#evaluationto_frame).
"""
_METHODS = {
    "BatchEnv": "reset step uniform played set_field state scores score_range chance "
    "speaker_meanings right_answers channel_routes test_starts held_out_starts",
    "Canvas": "text box disc line path polygon",
    "Candidates": "of",
    "DictPolicy": "reset act",
    "Evaluation": "to_frame",
    "GameConfig": "roles world_bytes idle_options idle_interventions",
    "Policy": "reset act",
    "Role": "of",
    "Run": "step team",
    "SweepResult": "plot plot_curves",
    "Team": "evaluate with_options video save",
}
_ONLY_RETURNED = ("Clusters", "Constellation")  # the functions that give them describe them


def documented() -> Iterator[tuple[str, str, Any]]:
    """The module, the name and the object of each entry."""
    for module_name in MODULES:
        module = importlib.import_module(module_name)
        for name in sorted(module.__all__, key=lambda name: (name[0].isupper(), name)):
            if not inspect.ismodule(own := getattr(module, name)) and name not in _ONLY_RETURNED:
                yield module_name, name, own
                for method in _METHODS.get(name, "").split():
                    yield module_name, f"{name}.{method}", getattr(own, method)


def parameters(owner: Any) -> list[inspect.Parameter] | None:
    """None for a class that users do not call."""
    if inspect.isclass(owner) and "Args:" not in inspect.getdoc(owner):
        return None
    return [each for each in inspect.signature(owner).parameters.values() if each.name != "self"]


def _call(name: str, owner: Any) -> str:
    if (named := parameters(owner)) is None:
        return ""
    plain = inspect.Signature([each.replace(annotation=each.empty) for each in named])
    return f"`{name}{plain}`\n\n"


def _markdown(docstring: str) -> str:
    text, *sections = _SECTION.split(docstring)
    parts = [text.strip()]
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        if title == "Returns":
            parts.append(f"**Returns:** {' '.join(body.split())}")
            continue
        entries = re.split(r"^    (\S+): ", body, flags=re.MULTILINE)[1:]
        pairs = zip(entries[::2], entries[1::2], strict=True)
        listed = "\n".join(f"- `{name}`: {' '.join(meaning.split())}" for name, meaning in pairs)
        parts.append(listed if title == "Args" else f"**Attributes:**\n\n{listed}")
    return "\n\n".join(parts)


def page() -> str:
    text, last_module = _INTRODUCTION, None
    for module, name, owner in documented():
        if module != last_module:
            text, last_module = f"{text}\n## {module}\n", module
        heading = "####" if "." in name else "###"
        text += f"\n{heading} {name}\n\n{_call(name, owner)}{_markdown(inspect.getdoc(owner))}\n"
    return text
