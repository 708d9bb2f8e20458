"""The section of a report that sorts signaling systems into kinds."""

from typing import Any

from agents.runs.pictures import picture
from agents.studies.report import Report
from comm_envs import analysis
from comm_envs.core.arrays import Array


def add_clusters(report: Report, names: list[str], systems: list[Array], groups: list[str]) -> Any:
    waveforms = analysis.system_waveforms(systems)
    clusters, points = analysis.cluster(waveforms), analysis.tsne_map(waveforms)
    report.figure(
        "clusters",
        picture(lambda ax: analysis.plot_clusters(points, clusters.labels, groups, ax), (8, 4.6)),
        "t-SNE map of each system's last signal, scaled to [0, 1]. Colors are OPTICS clusters; "
        "gray is noise.",
    )
    count = len(clusters.central)

    def draw_central(axes: Any) -> None:
        for label, ax in enumerate(axes):
            if label >= count:
                ax.set_axis_off()
                continue
            analysis.plot_signals(waveforms[clusters.central[label], None], ax, legend=False)
            ax.set(title=f"cluster {label}: {clusters.shares[label]:.0%}", ylabel="")

    if count:
        rows = -(-count // 4)
        report.figure(
            "central-signals",
            picture(draw_central, (10, 2.4 * rows), (rows, 4)),
            "Each cluster's central signal, and its share once noise has joined in.",
        )
    columns = zip(names, groups, clusters.labels.tolist(), clusters.nearest.tolist(), strict=True)
    report.data(
        "clusters",
        [
            dict(zip(("system", "setting", "cluster", "nearest"), row, strict=True))
            for row in columns
        ],
    )
    return clusters
