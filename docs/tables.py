"""Rewrites the manual's tables that come from the code. `make tables` runs it."""

import re
import runpy
from pathlib import Path

from agents.cli import catalog

_WIDTH = 96
_BLOCK = re.compile(r"(<!-- table: (\w+) ?(\S*) -->\n).*?(<!-- end -->)", re.DOTALL)


def _recipes() -> str:
    teams = (
        f"# {row['name']}\n" + "".join(map(_wrapped, row["made by"].split(" && ")))
        for row in catalog.pretrained_rows()
    )
    return "```sh\n" + "\n".join(teams) + "```\n"


def _wrapped(command: str) -> str:
    lines = [""]
    for part in re.split(r" (?=--)", command):
        if len(lines[-1] + part) > _WIDTH:
            lines.append("    ")
        lines[-1] += f"{part} "
    return "\\\n".join(lines).rstrip() + "\n"


def _filled(block: re.Match[str]) -> str:
    start, kind, argument, end = block.groups()
    if kind == "recipes":
        return start + _recipes() + end
    rows = getattr(catalog, f"{kind}_rows")(*filter(None, [argument]))
    lines = [[column[0].upper() + column[1:] for column in rows[0]], ["---"] * len(rows[0])]
    lines += [[f"`{name}`", *rest] for name, *rest in (row.values() for row in rows)]
    return start + "".join(f"| {' | '.join(line)} |\n" for line in lines) + end


def refreshed(page: Path) -> str:
    if page.name == "api.md":
        return runpy.run_path(str(page.with_name("reference.py")))["page"]()
    return _BLOCK.sub(_filled, page.read_text(encoding="utf-8"))


if __name__ == "__main__":
    for page in Path(__file__).parent.glob("*.md"):
        page.write_text(refreshed(page), encoding="utf-8")
