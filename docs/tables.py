"""Rewrites the manual's tables that come from the code. `make tables` runs it."""

import re
from pathlib import Path

from agents.cli import catalog

_BLOCK = re.compile(r"(<!-- table: (\w+) ?(\S*) -->\n).*?(<!-- end -->)", re.DOTALL)


def _filled(block: re.Match[str]) -> str:
    start, kind, argument, end = block.groups()
    rows = getattr(catalog, f"{kind}_rows")(*filter(None, [argument]))
    lines = [[column[0].upper() + column[1:] for column in rows[0]], ["---"] * len(rows[0])]
    lines += [[f"`{name}`", *rest] for name, *rest in (row.values() for row in rows)]
    return start + "".join(f"| {' | '.join(line)} |\n" for line in lines) + end


def refreshed(page: Path) -> str:
    return _BLOCK.sub(_filled, page.read_text(encoding="utf-8"))


if __name__ == "__main__":
    for page in Path(__file__).parent.glob("*.md"):
        page.write_text(refreshed(page), encoding="utf-8")
