"""A second report in a folder used to leave the first one's tables and pictures among its own."""

import pytest

import agents
from agents.files import document, owning
from agents.studies.report import Report
from agents.studies.report_folder import LISTING
from comm_envs import UsageError, analysis

TEAM = "signal-regression-limited"
RELEASED = (
    "report.html measures.csv clusters.csv clusters.png central-signals.png "
    "1-navigation-best-interventions.png 1-navigation-best-networks.png "
    "1-navigation-best-lexicon.png 1-navigation-best-says.csv 1-navigation-best-responses.csv "
    "2-referential-interventions.png 2-referential-networks.png 2-referential-signals.png "
    "2-referential-constellation.png"
)
MINE = {"notes.csv", "1-my-own-signals.png", "2-referential-networks-edited.png"}


def names(folder):
    return {path.name for path in folder.iterdir() if not path.name.startswith(".")}


def write_report(folder, *tables):
    report = Report("A report")
    for name in tables:
        report.table(name, [{"value": 1}])
    report.write(folder)


def test_an_analysis_replaces_a_released_versions_and_then_its_own(tmp_path):
    (tmp_path / "analysis.json").write_text('{"format": "comm-envs analysis", "version": 2}')
    for name in (*RELEASED.split(), *MINE):
        (tmp_path / name).write_text("before")
    for team in (TEAM, "signal-classification-limited"):
        agents.analyze(team, tmp_path, episodes=20)
        ours = names(tmp_path) - MINE
        assert {name for name in ours if not name.startswith(f"1-{team}-")} == {
            "analysis.json",
            "measures.csv",
            "report.html",
        }
        assert {(tmp_path / name).read_text() for name in MINE} == {"before"}


def test_no_listed_name_reaches_outside_the_folder(tmp_path):
    out, outside = tmp_path / "out", tmp_path / "precious.csv"
    outside.write_text("mine")
    (out / "folder").mkdir(parents=True)
    (out / "link").symlink_to(tmp_path)
    (out / "linked.csv").symlink_to(outside)
    listed = [
        "../precious.csv",
        str(outside),
        "link/precious.csv",
        "linked.csv",
        "folder",
        "..",
        "",
    ]
    (out / LISTING).write_text(document("report", {"files": listed}))
    write_report(out, "new")
    assert outside.read_text() == "mine"
    assert names(out) == {"folder", "link", "new.csv", "report.html"}


def test_a_report_does_not_overwrite_a_users_file(tmp_path):
    write_report(tmp_path, "first")
    (tmp_path / "second.csv").write_text("mine")
    with pytest.raises(UsageError, match="not from an earlier report"):
        write_report(tmp_path, "second")
    assert (tmp_path / "second.csv").read_text() == "mine"
    assert (tmp_path / "first.csv").exists()


def test_the_folder_is_checked_before_any_measuring(tmp_path, monkeypatch):
    monkeypatch.setattr(analysis, "measure", lambda *_, **__: pytest.fail("it measured"))
    with owning(tmp_path), pytest.raises(UsageError, match="in use"):
        agents.analyze(TEAM, tmp_path)
    (tmp_path / "analysis.json").write_text("{}")
    with pytest.raises(UsageError, match="not a comm-envs analysis"):
        agents.analyze(TEAM, tmp_path)
    with pytest.raises(UsageError, match="holds other files"):
        agents.analyze(TEAM, tmp_path / "analysis.json")


def test_a_refused_analysis_leaves_no_folder(tmp_path):
    with pytest.raises(UsageError, match="episodes"):
        agents.analyze(TEAM, tmp_path / "out", episodes=0)
    assert not (tmp_path / "out").exists()
