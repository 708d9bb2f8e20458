"""Stored files: old ones keep opening, and damaged ones get one clear line."""

import csv
import io
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from games import SIGNAL
from hypothesis import given
from hypothesis import strategies as st

import agents
from agents.evolvers import evolver_class
from agents.files import table_text
from agents.runs import folder as stored
from agents.studies.report import Report
from comm_envs import UsageError

SAMPLES = Path(__file__).parent / "samples"
RUNS = sorted(path.parent for path in SAMPLES.glob("*/*/config.json"))
RUN = SAMPLES / "format-1/signal-neat"
READERS = {
    "champion.json": lambda folder: agents.load(folder).evaluate(10),
    "config.json": stored.read_spec,
    "checkpoint.json": lambda folder: stored.load_run(folder, stored.read_spec(folder)).state(),
    "history.csv": lambda folder: repr(stored.read_history(folder)),
    "summary.json": stored.read_summary,
}
JSON_FILES = [name for name in READERS if name.endswith(".json")]


@pytest.mark.parametrize("sample", RUNS, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_every_released_format_opens_and_resumes(sample, tmp_path):
    if any(sample.glob("*.safetensors")):
        pytest.importorskip("torch")
    folder = shutil.copytree(sample, tmp_path / "run")
    summary, history = stored.read_summary(folder), stored.read_history(folder)
    name = summary["test"]["score_name"]
    assert agents.load(folder).evaluate(conditions=[])[name] == pytest.approx(
        summary["test"][name], abs=0.01
    )
    longer = summary["generations"] + 2
    assert agents.resume(folder, generations=longer)["generations"] == longer
    for column, values in stored.read_history(folder).items():
        if column != "champion_fitness":  # in format 1 it included the success bonus
            np.testing.assert_array_equal(values[:-2], history[column])


def test_a_ga_run_of_format_1_goes_on_with_the_method_that_began_it(tmp_path):
    folder = shutil.copytree(SAMPLES / "format-1/navigation-ga", tmp_path / "run")
    named = json.loads((folder / "config.json").read_text())["settings"]
    expected = evolver_class("ga").Settings().as_dict() | named
    assert stored.read_spec(folder).settings.items() <= expected.items()
    agents.resume(folder, generations=3)
    assert stored.read_spec(folder).settings.items() <= expected.items()


def read_changed(tmp_path, name, content):
    """The reader's result, or its error, which must be one line that names a file."""
    folder = shutil.copytree(RUN, tmp_path / "run", dirs_exist_ok=True)
    (folder / name).write_bytes(content)
    try:
        return READERS[name](folder)
    except UsageError as error:
        assert str(error).startswith(str(folder / name))
        assert "\n" not in str(error)
        return error


@pytest.mark.parametrize("name", READERS)
def test_files_as_editors_save_them_read_the_same(name, tmp_path):
    text = (RUN / name).read_text()
    saved = b"\xef\xbb\xbf" + (text + "\n\n").replace("\n", "\r\n").encode()
    assert read_changed(tmp_path, name, saved) == READERS[name](RUN)


@given(name=st.sampled_from(JSON_FILES), share=st.floats(0, 0.99))
def test_truncated_files_are_refused(tmp_path, name, share):
    content = (RUN / name).read_bytes()
    assert "truncated" in str(read_changed(tmp_path, name, content[: int(share * len(content))]))


@pytest.mark.parametrize("name", JSON_FILES)
@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text.replace(b'"version": 1', b'"version": 99'), "needs a newer comm-envs"),
        (lambda text: b"[]", "not a comm-envs"),
        (lambda text: b"\xff\xfe" + text, "not UTF-8"),
        (lambda text: b"[" * 100_000, "nested too deeply"),
    ],
)
def test_foreign_files_are_refused(tmp_path, name, change, message):
    assert message in str(read_changed(tmp_path, name, change((RUN / name).read_bytes())))


ODD_VALUES = [None, True, -1, 0, 10**30, 1e308, float("nan"), "", "é\n", [], [[]], {}, {"a": 1}]


@pytest.mark.parametrize("name", JSON_FILES)
@given(data=st.data())
def test_hand_edits_never_crash_a_reader(tmp_path, name, data):
    content = place = json.loads(original := (RUN / name).read_text())
    while True:
        key = data.draw(
            st.sampled_from(list(place) if isinstance(place, dict) else range(len(place)))
        )
        if not (
            isinstance(place[key], dict | list) and place[key] and data.draw(st.integers(0, 4))
        ):
            break
        place = place[key]
    if data.draw(st.integers(0, 4)):
        place[key] = data.draw(st.sampled_from(ODD_VALUES))
    else:
        del place[key]
    result = read_changed(tmp_path, name, json.dumps(content).encode())
    if name == "checkpoint.json" and json.dumps(content) != json.dumps(json.loads(original)):
        assert isinstance(result, UsageError)


def test_a_checkpoint_refuses_an_edited_config(tmp_path):
    folder = shutil.copytree(RUN, tmp_path / "run")
    config = folder / "config.json"
    config.write_text(config.read_text().replace('"population": 20', '"population": 30'))
    with pytest.raises(UsageError, match="other settings"):
        agents.resume(folder, generations=99)


def test_a_saved_team_loads_unchanged(tmp_path):
    team = agents.load(RUN)
    team.save(tmp_path / "équipe.json")
    again = agents.load(tmp_path / "équipe.json")
    assert (again.env_id, again.networks, again.options) == (SIGNAL, team.networks, team.options)


def test_users_names_stay_text(tmp_path):
    rows = list(csv.reader(io.StringIO(table_text([{"=a": "=1+1", "b": -1.5, "c": '@x,"y"'}]))))
    assert rows == [["'=a", "b", "c"], ["'=1+1", "-1.5", '\'@x,"y"']]
    report = Report("<script>")
    report.heading('"><script>')
    report.table("names", [{"<script>": "<script>"}], "<script>")
    assert "<script>" not in report.write(tmp_path).read_text()
