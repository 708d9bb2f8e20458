"""What `evolve`, `train`, `resume` and `read_run` return."""

from collections.abc import Mapping
from typing import Any

from comm_envs.core.arrays import Array
from comm_envs.core.tables import Tabular
from comm_envs.evaluation.report import Evaluation


class RunSummary(Tabular, dict[str, Any]):
    """A finished run, as the dict of its `summary.json`. Its `test` is an `Evaluation`.

    Its tables are `history`, with a row for each generation, and those of its test.
    """

    def __init__(self, summary: Mapping[str, Any], history: Mapping[str, Array]) -> None:
        super().__init__(summary, test=Evaluation(summary["test"]))
        self._history = history

    def _headline(self) -> str:
        outcome = "solved" if self["solved"] else "not solved"
        return f"{self['test']._headline()}, {outcome} after {self['generations']:,} generations"

    def _tables(self) -> dict[str, Any]:
        return {"history": lambda: self._history} | self["test"]._tables()
