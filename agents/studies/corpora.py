"""The parts of a report that are about a corpus, whether a team spoke it or a file held it."""

import json
from collections.abc import Mapping
from typing import Any

from agents.studies.report import Report
from comm_envs.analysis.compositionality import measures_of
from comm_envs.analysis.corpus import Corpus
from comm_envs.analysis.corpus_files import corpus_cells, corpus_rows, read_corpus
from comm_envs.errors import unknown
from comm_envs.evaluation.report import Evaluation

_LEGEND = (
    "Measures of the corpus by plain counts, beside what they come to when the same messages are "
    "shuffled among the meanings. An estimate has a 95% interval from low to high."
)


def corpus_in(path: Any, options: Mapping[str, Any], is_alone: bool) -> Corpus:
    """`is_alone` says that there is no team beside it, to which other options could apply."""
    for name in options.keys() - {"stop_symbol"} if is_alone else ():
        raise unknown("option of a corpus", name, ["stop_symbol"])
    stop_symbol = options.get("stop_symbol")
    if isinstance(stop_symbol, bool):  # as in a game, where it is symbol 0
        stop_symbol = 0 if stop_symbol else None
    return read_corpus(path, stop_symbol)


def measure_corpus(corpus: Corpus) -> Evaluation:
    found = measures_of(corpus)
    values = {name: figures["value"] for name, figures in found.items()}
    report = Evaluation(messages=len(corpus.messages), measures=values, corpus=found)
    report.corpus = corpus
    return report


def add_corpus_table(report: Report, prefix: str, found: Mapping[str, Any]) -> None:
    rows = [{"measure": name.replace("_", " ")} | figures for name, figures in found.items()]
    report.table(f"{prefix}-corpus-measures", rows, _LEGEND)


def attach_corpus(report: Report, prefix: str, corpus: Corpus) -> None:
    rows = corpus_rows(corpus)
    report.attach(f"{prefix}-corpus.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    report.data(f"{prefix}-corpus", corpus_cells(rows))
