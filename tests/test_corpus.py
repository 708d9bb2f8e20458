"""The measures of a corpus, held to published answers and to slow code, and its files."""

import itertools
import json
import math
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from games import ATTRIBUTE
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import mutual_info_score

from comm_envs import UsageError, analysis

MEASURES = (
    "topographic_similarity",
    "positional_disentanglement",
    "bag_of_symbols_disentanglement",
    "message_entropy",
)


def test_the_measures_match_the_known_answers(known_corpora):
    checked = 0
    for corpus in known_corpora:
        for name in corpus.keys() & set(MEASURES):
            found = getattr(analysis, name)(corpus["meanings"], corpus["messages"])
            assert found == pytest.approx(corpus[name], abs=1e-4), (corpus["name"], name)
            checked += 1
    assert checked == 21


def edit_distance(one, other):
    row = list(range(len(other) + 1))
    for i, a in enumerate(one, 1):
        above, row = row, [i]
        for j, b in enumerate(other, 1):
            row.append(min(above[j] + 1, row[-1] + 1, above[j - 1] + (a != b)))
    return row[-1]


def slow_gap(meanings, columns):
    gaps = []
    for column in columns:
        if len(set(column)) > 1:
            *_, second, best = sorted(mutual_info_score(each, column) for each in meanings.T)
            gaps.append((best - second) / stats.entropy(list(Counter(column).values())))
    return np.mean(gaps)


@given(seed=st.integers(0, 999), longest=st.sampled_from([2, 5, 70]), alphabet=st.integers(2, 6))
def test_the_measures_equal_slow_code_on_ragged_corpora(seed, longest, alphabet):
    rng = np.random.default_rng(seed)
    meanings = rng.integers(3, size=(14, 3))
    messages = [rng.integers(alphabet, size=rng.integers(longest + 1)).tolist() for _ in meanings]
    pairs = list(itertools.combinations(zip(meanings, messages, strict=True), 2))
    apart = [(a != b).sum() for (a, _), (b, _) in pairs]
    edits = [edit_distance(a, b) / max(len(a) + len(b), 1) for (_, a), (_, b) in pairs]
    positions = itertools.zip_longest(*messages, fillvalue=-1)
    counts = [[message.count(symbol) for message in messages] for symbol in range(alphabet)]
    expected = (
        stats.spearmanr(apart, edits).statistic,
        slow_gap(meanings, positions),
        slow_gap(meanings, counts),
        stats.entropy(list(Counter(map(tuple, messages)).values()), base=2),
    )
    words = [[f"w{symbol}" for symbol in message] for message in messages]
    for name, value in zip(MEASURES, expected, strict=True):
        assert getattr(analysis, name)(meanings, messages) == pytest.approx(value)
        assert getattr(analysis, name)(meanings.astype(str), words) == pytest.approx(value)
    without_stop = analysis.bag_of_symbols_disentanglement(meanings, messages, stop_symbol=0)
    assert without_stop == pytest.approx(slow_gap(meanings, counts[1:]))


@pytest.mark.parametrize("values", [6, 30, 100])
def test_a_code_scores_one_and_its_shuffle_what_chance_does(values):
    meanings = np.array(list(itertools.product(range(values), repeat=2)))[
        :: 1 if values < 100 else 7
    ]
    messages = meanings + np.array([0, values])
    found = analysis.corpus_measures(meanings, messages)
    noise = analysis.corpus_measures(meanings, np.random.default_rng(1).permutation(messages))
    for name in MEASURES[:3]:
        assert found[name]["value"] == pytest.approx(1) or values == 100
        assert found[name]["value"] > found[name]["shuffled"] + 0.3
        assert noise[name]["value"] == pytest.approx(found[name]["shuffled"], abs=0.1)


def test_what_has_no_figure_is_nan():
    assert math.isnan(analysis.positional_disentanglement([[0], [1]], [[0], [1]]))
    assert math.isnan(analysis.positional_disentanglement([[0, 1], [1, 0]], [[3], [3]]))
    assert math.isnan(analysis.length_frequency_correlation([[1], [2, 3]]))
    assert analysis.length_frequency_correlation(
        [[1], [2, 3], [4, 5, 6], [1]], [2, 3, 1, 2]
    ) == pytest.approx(-1)


def test_a_teams_corpus_reads_back_from_both_forms(cli):
    options = ["--set=stop_symbol=true", "--set=prior=zipf", "--episodes=50", "--json"]
    teams = [f"{ATTRIBUTE}:holistic", f"{ATTRIBUTE}:compositional"]
    found = json.loads(cli("analyze", *teams, *options, "--out=teams")[1])
    assert found[teams[0]]["cross_play"][teams[0]] == 1 > found[teams[0]]["cross_play"][teams[1]]
    files = sorted(Path("teams").glob("1-*-corpus.*"))
    again = json.loads(cli("analyze", *files, "--json", "--out=files")[1])
    assert [path.suffix for path in files] == [".csv", ".jsonl"]
    for each in again.values():
        for name, figures in found[teams[0]]["corpus"].items():
            assert each["corpus"][name] == pytest.approx(figures)
    assert {path.name.rpartition("-")[2] for path in Path("files").glob("1-*.png")} == {
        "messages.png",
        "positions.png",
        "lengths.png",
    }


@pytest.mark.parametrize(
    ("name", "text", "stop"),
    [
        ("a.csv", "shape,Message\nbox,1 2\nball,10\nbox,[]\n", None),
        (
            "a.csv",
            '\ufeffMy run\r\n\r\nmessage;shape\r\n"[1, 2]";box\r\n[10];ball\r\n[];box\r\n',
            None,
        ),
        ("a.tsv", "shape\tsymbol 1\tsymbol 2\nbox\t1\t2\nball\t10\t0\nbox\t0\t7\n", 0),
        (
            "a.jsonl",
            '{"meaning": "box", "message": [1, 2]}\n\n'
            '{"meaning": ["ball"], "message": [10]}\n{"Meaning": "box", "message": []}',
            None,
        ),
    ],
)
def test_a_corpus_as_people_save_it_reads_the_same(name, text, stop, tmp_path):
    (tmp_path / name).write_bytes(text.encode())
    corpus = analysis.read_corpus(tmp_path / name, stop)
    assert corpus.written_meanings() == [["box"], ["ball"], ["box"]]
    assert corpus.messages.tolist() == [[1, 2], [10], []]


def test_bare_arrays_get_the_measures_that_need_no_meanings(cli):
    Path("a.jsonl").write_text("[1]\n[1]\n[2, 3]\n[4, 4, 4]\n")
    found = json.loads(cli("analyze", "a.jsonl", "--json")[1])["a.jsonl"]["measures"]
    assert (found["message_entropy"], found["mean_length"], len(found)) == (1.5, 1.75, 3)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "a,b\n1,2\n", "one of them message"),
        ("a.csv", "a,message\n1,2\n2,\n", "row 3 has no message"),
        ("a.csv", "a,message\n1,2\n,3\n", "row 3: column a is empty"),
        ("a.csv", "a,message\n1,012\n2,345\n", "spaces between symbols"),
        ("a.csv", "a,message\n1,0.5 1\n", "0.5 is no symbol"),
        ("a.jsonl", "[1]\n[1,\n", "row 2 is not one JSON value"),
        ("a.jsonl", "[1]\n[0.5]\n", "row 2 needs a message"),
        ("a.jsonl", '{"meanings": [1], "message": [1]}', "did you mean 'meaning'"),
        (
            "a.jsonl",
            '{"meaning": [1, 2], "message": [1]}\n{"meaning": [1], "message": [1]}',
            "row 2: .* is empty",
        ),
    ],
)
def test_a_doubtful_corpus_is_refused_by_row_and_cause(name, text, message, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(UsageError, match=f"{name}: .*{message}"):
        analysis.read_corpus(tmp_path / name)
