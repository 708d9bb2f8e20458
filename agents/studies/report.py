"""A self-contained HTML report, with each table also as CSV and each figure as a file."""

import base64
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader

from agents.files import table_text
from agents.studies.report_folder import REPORT, replace_report, report_files
from comm_envs.errors import unknown

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FIGURE_FORMATS = ("png", "pdf", "svg")
Rows = Sequence[Mapping[str, Any]]


def checked_format(name: str) -> str:
    if (kind := name.lower().lstrip(".")) not in _FIGURE_FORMATS:
        raise unknown("figure format", name, _FIGURE_FORMATS)
    return kind


def shown(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return "\N{EN DASH}" if value is None else str(value)


class Report:
    def __init__(self, title: str, figure_format: str = "png") -> None:
        self._title, self._figure_format = title, checked_format(figure_format)
        self._blocks: list[dict[str, Any]] = []
        self._figures: dict[str, Figure] = {}
        self._files: dict[str, str | bytes] = {}

    def heading(self, text: str) -> None:
        self._blocks.append({"kind": "heading", "text": text})

    def text(self, text: str) -> None:
        self._blocks.append({"kind": "text", "text": text})

    def figure(self, name: str, figure: "Figure", caption: str) -> None:
        from agents.runs.pictures import image

        self.attach(f"{name}.png", png := image(figure))
        self._figures[name] = figure
        data = base64.b64encode(png).decode()
        self._blocks.append({"kind": "figure", "data": data, "text": caption})

    def table(self, name: str, rows: Rows, caption: str = "") -> None:
        if rows:
            self.data(name, rows)
            columns = list(dict.fromkeys(column for row in rows for column in row))
            cells = [[shown(row.get(column)) for column in columns] for row in rows]
            self._blocks.append(
                {"kind": "table", "columns": columns, "rows": cells, "text": caption}
            )

    def data(self, name: str, rows: Rows) -> None:
        """A CSV file that the page does not show."""
        self.attach(f"{name}.csv", table_text(rows))

    def attach(self, name: str, content: str | bytes) -> None:
        """A file that goes beside the page."""
        self._files[name] = content

    def write(self, out: Path) -> Path:
        """Write it in place of any earlier report there, in that one's figure formats too."""
        from agents.runs.pictures import image

        earlier = {name.rpartition(".")[2] for name in report_files(out)} if out.is_dir() else set()
        for kind in {self._figure_format, *earlier} & {*_FIGURE_FORMATS} - {"png"}:
            for name, figure in self._figures.items():
                self.attach(f"{name}.{kind}", image(figure, kind))
        templates = Environment(loader=PackageLoader("agents.studies", "."), autoescape=True)
        page = templates.get_template("report.jinja").render(title=self._title, blocks=self._blocks)
        replace_report(out, self._files | {REPORT: page})
        return out / REPORT
