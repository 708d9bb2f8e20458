"""Results that give pandas tables, print briefly, and show as tables in a notebook."""

import html
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from comm_envs.errors import unknown

if TYPE_CHECKING:
    from pandas import DataFrame

Rows = list[dict[str, Any]]
_MOST_ROWS_SHOWN = 20


class Tabular:
    """A subclass gives `_headline` and `_tables`."""

    def _headline(self) -> str:
        raise NotImplementedError

    def _tables(self) -> Mapping[str, Any]:
        """Rows or columns by name, the main table first. A large one is a function to call."""
        raise NotImplementedError

    def to_frame(self, table: str | None = None) -> "DataFrame":
        """Give one of the tables as a pandas DataFrame.

        Args:
            table: The table's name. The default is the first that the class lists.
        """
        from pandas import DataFrame

        tables = self._tables()
        if table is not None and table not in tables:
            raise unknown("table", table, tables)
        content = tables[table or next(iter(tables))]
        return DataFrame(content() if callable(content) else content)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self._headline()}>"

    def _repr_html_(self) -> str:
        parts = [f"<p><b>{html.escape(self._headline())}</b></p>"]
        for name, content in self._tables().items():
            if not callable(content) and len(content):
                table = self.to_frame(name).to_html(
                    index=False, max_rows=_MOST_ROWS_SHOWN, float_format="{:.4g}".format, na_rep=""
                )
                parts.append(f"<p><code>to_frame({html.escape(repr(name))})</code></p>{table}")
        return f"<div>{''.join(parts)}</div>"
