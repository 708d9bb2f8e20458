"""Figures published by Lotito, Custode and Iacca (2021). None stands for their "NA"."""

from agents.papers.signaling.experiments import SETTINGS, Setting

Published = tuple[float, float] | None
"""A mean over 20 runs, and its standard deviation."""

RUNS = 20
GAVE_UP = 10_000


def _by_setting(*rows: tuple[Published, ...]) -> dict[Setting, tuple[Published, ...]]:
    return dict(zip(SETTINGS, rows, strict=True))


# Figure 2, from the authors' data: mean generations for vocabularies of 2, 3, ... The last
# classification-unlimited value covers only 3 runs.
GENERATIONS = dict(
    zip(
        SETTINGS,
        (
            (0, 0.9, 1.75, 3.1, 3.75, 5.5, 7.7, 11, 12.05),
            (0.1, 5.3, 16.1, 46.95, 65.2, 332.25, 391.1, 973.6, 2108),
            (0, 5.7, 121.3, 2019.05, 1535),
            (0, 56.35, 4851.5),
        ),
        strict=True,
    )
)
# Table 3: concepts right out of 10, after training on 3, 5 and 7.
ZERO_SHOT = _by_setting(
    ((4.75, 2.4), (7.90, 1.7), (9.20, 1.2)),
    ((3.15, 0.5), (5.10, 0.3), (7.30, 0.5)),
    ((3.15, 0.4), (5.00, 0.0), None),
    ((3.00, 0.0), None, None),
)
# Tables 4 and 5, by trials per concept: percent right at sigma 0.1, 0.2, 0.5 and 1.
NOISE = {
    1: _by_setting(
        ((93.00, 8.6), (72.40, 19.5), (52.35, 30.2), (37.15, 27.2)),
        ((62.70, 8.3), (36.90, 16.1), (18.45, 3.3), (17.50, 3.9)),
        ((96.55, 9.7), (94.55, 7.2), (88.25, 9.3), (72.75, 29.2)),
        ((47.45, 18.2), (28.25, 9.9), (24.50, 6.3), (26.40, 4.6)),
    ),
    3: _by_setting(
        ((95.90, 4.6), (88.60, 8.0), (82.60, 9.3), (94.45, 8.9)),
        ((67.45, 5.1), (65.65, 14.0), None, None),
        ((97.00, 5.5), (96.50, 4.0), (93.35, 4.6), (90.95, 5.3)),
        ((74.70, 7.6), None, None, None),
    ),
}
# Section 6.2: the shares of its four clusters, largest first.
CLUSTER_SHARES = (0.533, 0.233, 0.133, 0.10)


def solves_referential(setting: Setting, objects: int) -> bool:
    return setting[1] == "unlimited" and objects < 8
