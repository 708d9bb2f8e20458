"""What `sweep` returns."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from agents.runs.folder import read_history
from agents.studies.sweep_tables import CellResult
from comm_envs.core.tables import Rows, Tabular

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class _Lists(NamedTuple):
    rows: Rows
    summary: Rows
    failures: dict[str, str]


class SweepResult(Tabular, _Lists):
    """The results of a sweep.

    Its tables are `results`, `summary` and `history`, which has a row for each generation of each
    run.

    Attributes:
        rows: A dict for each run, as in `results.csv`.
        summary: A dict for each cell and metric, as in `summary.csv`.
        failures: The error of each run that failed, by the run's name.
    """

    cells: Sequence[CellResult] = ()

    @classmethod
    def _of(cls, cells: Sequence[CellResult], failures: dict[str, str]) -> Self:
        summary = [
            cell.columns | {"metric": metric} | estimate
            for cell in cells
            for metric, estimate in cell.estimates.items()
        ]
        result = cls([row for cell in cells for row in cell.rows], summary, failures)
        result.cells = cells
        return result

    def plot(
        self,
        metric: str = "test_score",
        axis: str | None = None,
        difference: bool = False,
        ax: "Axes | None" = None,
    ) -> "Axes":
        """Draw a metric's mean and 95% interval over the seeds, with a dot for each run.

        Args:
            metric: One of the summary's metrics.
            axis: The entry of the grid to draw it against. The default is the first. Each
                combination of the other entries gets a color.
            difference: Whether to draw the difference from the control instead.
            ax: The axes to draw on. The default is a new figure.
        """
        from agents.studies.sweep_plots import plot_metric

        return plot_metric(self.cells, metric, axis, difference, ax)

    def plot_curves(self, column: str = "champion_fitness", ax: "Axes | None" = None) -> "Axes":
        """Draw each cell's learning curve, as the mean and 95% interval over the seeds.

        Args:
            column: A column of the runs' `history.csv`.
            ax: The axes to draw on. The default is a new figure.
        """
        from agents.studies.sweep_plots import plot_curves

        return plot_curves(self.cells, column, ax)

    def _headline(self) -> str:
        return f"{len(self.rows):,} runs in {len(self.cells):,} cells, {len(self.failures)} failed"

    def _tables(self) -> dict[str, Any]:
        return {"results": self.rows, "summary": self.summary, "history": self._history}

    def _history(self) -> Any:
        import pandas as pd

        frames = []
        for cell in self.cells:
            seeds = [row["seed"] for row in cell.rows if not row["error"]]
            for seed, folder in zip(seeds, cell.folders, strict=True):
                history, labels = read_history(folder), cell.columns | {"seed": seed}
                count = len(history["generation"])
                frames.append(pd.DataFrame({k: [v] * count for k, v in labels.items()} | history))
        return pd.concat(frames, ignore_index=True) if frames else []
