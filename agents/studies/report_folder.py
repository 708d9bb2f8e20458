"""Replacing the report in a folder, and leaving every other file there alone."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from agents.files import document, read_document, write_atomically
from agents.runs.folder import write_files
from comm_envs.errors import UsageError

REPORT = "report.html"
ANALYSIS = "analysis.json"
LISTING = ".report-files.json"

# Reports of formats 1 and 2 list no files. Each of their parts is known by the files that it always
# has, and may have those that follow.
_UNLISTED_PARTS = (
    ("clusters.png clusters.csv", "central-signals.png"),
    ("runs.csv table-1.csv ablation.csv", "trends.png ablation.png"),
    (
        "runs.csv figure-2.png convergence.csv",
        "figure-3.png figure-5.png figure-7.png figures-1-and-6.png table-3.csv table-4.csv "
        "table-5.csv referential.csv cmaes-solved.csv cmaes-noise.csv cluster-shares.csv "
        "dimensions.csv",
    ),
)
_UNLISTED_TEAM_PARTS = (
    ("interventions.png networks.png", "fitness.png"),
    ("signals.png constellation.png", ""),
    ("lexicon.png", "says.csv responses.csv"),
)
_TEAM_PREFIX = re.compile(r"[1-8]-[A-Za-z0-9-]{0,40}-(?=interventions\.png$)")


def report_files(folder: Path) -> set[str]:
    """The names of the files that earlier reports wrote into a folder."""
    if (folder / LISTING).exists():
        names = read_document(folder / LISTING, "report").get("files")
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise UsageError(f"{folder / LISTING}: its files must be a list of names")
        return set(names)
    return set(_unlisted_files(folder))


def _unlisted_files(folder: Path) -> Iterator[str]:
    present = {entry.name for entry in folder.iterdir()}

    def files_of(parts: Iterable[tuple[str, str]], prefix: str = "") -> Iterator[str]:
        for always, sometimes in parts:
            if all(prefix + name in present for name in always.split()):
                yield from (prefix + name for name in f"{always} {sometimes}".split())

    if ANALYSIS in present:
        read_document(folder / ANALYSIS, "analysis")  # refuses another program's
        yield from (ANALYSIS, "measures.csv", REPORT)
        for match in filter(None, map(_TEAM_PREFIX.match, present)):
            yield from files_of(_UNLISTED_TEAM_PARTS, match[0])
    if reproduced := list(files_of(_UNLISTED_PARTS)):
        yield from (*reproduced, REPORT)


def replace_report(folder: Path, files: Mapping[str, str | bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    earlier = report_files(folder)
    # Names are only ever compared with the folder's entries, so none can lead out of it.
    entries = list(folder.iterdir())
    for entry in entries:
        if entry.name in files and entry.name not in earlier:
            raise UsageError(f"{entry} is not from an earlier report; move it out of the way")
    _list(folder, earlier | set(files))  # so that a crash leaves no file of ours unlisted
    # Deleting comes first, since a disk that ignores letter case may reuse an old file's entry.
    for entry in entries:
        if entry.name in earlier and entry.name not in files and not entry.is_dir():
            entry.unlink()
    write_files(folder, files)
    _list(folder, files)


def _list(folder: Path, names: Iterable[str]) -> None:
    write_atomically(folder / LISTING, document("report", {"files": sorted(names)}))
