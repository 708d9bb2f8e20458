"""Results as tables, figures and videos."""

import base64
import copy
import json
import pickle
import re
import subprocess
import sys
import warnings

import imageio.v3 as imageio
import numpy as np
import pytest
from games import NAVIGATION, SIGNAL
from matplotlib.figure import Figure

import agents
import comm_envs
from agents.studies import analysis_report
from agents.studies.statistics import difference, mean_curve, summarize
from agents.studies.sweep_plots import _plain
from comm_envs import UsageError, analysis
from comm_envs.analysis.speakers import Utterances, corpus_of

ATTRIBUTE, REFERENTIAL = "AttributeGame-v0", "ReferentialGame-v0"
PLAN = {
    "env": SIGNAL,
    "algorithm": "cmaes",
    "generations": 20,
    "seeds": 3,
    "test_episodes": 120,
    "options": {"amplitude": "limited"},
    "control": {"noise": 0},
    "grid": {
        "noise": [0, 1.0],
        "together": [
            {"vocabulary_size": 2, "settings": {"sigma": 0.5}},
            {"vocabulary_size": 3, "settings": {"sigma": 0.3}},
        ],
    },
}


def new_axes():
    return Figure().subplots()


def test_a_report_is_a_dict_and_a_table():
    report = comm_envs.evaluate(ATTRIBUTE, "compositional", noise=0.1)
    assert json.loads(json.dumps(report)) == report == pickle.loads(pickle.dumps(report))
    table = report.to_frame().set_index(["split", "condition"])
    for split, own in (("test", report), ("held out", report["held_out"])):
        for name, result in own["conditions"].items():
            row = table.loc[split, name]
            assert (row.score, row.loss_high) == (result["score"]["mean"], result["loss"]["high"])
            assert (row.chance, row.backend) == (own["chance"], "compiled")
    assert len(repr(report)) < 100
    assert f"{report['accuracy']:.3f}" in repr(report)
    with pytest.raises(UsageError, match="did you mean 'conditions'"):
        report.to_frame("condition")


def test_a_run_gives_its_history_again_later(tmp_path):
    summary = agents.evolve(SIGNAL, tmp_path, generations=7, options={"vocabulary_size": 50})
    for again in (agents.read_run(tmp_path), agents.resume(tmp_path), copy.deepcopy(summary)):
        assert again == summary
        assert again.to_frame().equals(summary.to_frame())
    history = summary.to_frame()
    assert history.generation.tolist() == list(range(7))
    drawn = analysis.plot_fitness(summary, new_axes()).lines
    assert drawn[2].get_ydata().tolist() == history.champion_fitness.tolist()
    (tmp_path / "summary.json").unlink()
    with pytest.raises(UsageError, match="has not finished"):
        agents.read_run(tmp_path)


def test_a_notebook_shows_a_team_with_its_video_and_users_text_as_text(tmp_path):
    page = agents.load("referential")._repr_html_()
    assert "<table" in page
    (tmp_path / "clip.mp4").write_bytes(base64.b64decode(re.search('base64,(.*?)"', page)[1]))
    assert len(list(imageio.imiter(tmp_path / "clip.mp4"))) == 5 * (10 + 4)
    (tmp_path / "said.csv").write_text("kind,message\na,1 2\nb,2 1\n")
    found = agents.analyze({"<script>": tmp_path / "said.csv"}, tmp_path / "report")
    assert "<script>" not in found._repr_html_()
    assert found.to_frame().team.tolist() == ["<script>"]


def test_plots_take_a_report_as_it_is():
    waves = analysis.measure(SIGNAL, "scripted", amplitude="limited")
    words = analysis.measure(ATTRIBUTE, "holistic", stop_symbol=True)
    robots = analysis.measure(NAVIGATION, "protocol", 20, max_cycles=60)
    plots = {
        "conditions noise_curve signals constellation": waves,
        "messages positions lengths": words,
        "noise_curve speech responses": robots,
    }
    for names, report in plots.items():
        for name in names.split():
            assert getattr(analysis, f"plot_{name}")(report, ax=new_axes()).has_data(), name
    with pytest.raises(UsageError, match="has no corpus"):
        analysis.plot_messages(waves)
    lines = {each.get_label(): each for each in analysis.plot_noise_curve(waves, new_axes()).lines}
    assert set(lines["chance"].get_ydata()) == {0.2}
    curve = waves["noise_curve"]
    covered = np.less_equal(curve["low"], curve["accuracy"]) & np.less(curve["low"], curve["high"])
    assert covered.all()


def test_no_panel_of_a_mute_or_idle_team_is_empty(tmp_path, monkeypatch):
    class Idle:
        def __init__(self, env_id):
            self.roles = comm_envs.make_batch(env_id, 1).roles

        def reset(self, mask):
            pass

        def act(self, seen):
            sizes = {name: self.roles[name].action_size for name in seen}
            return {name: np.zeros((*seen[name].shape[:2], sizes[name])) for name in seen}

    figures, draw = [], analysis_report.picture
    monkeypatch.setattr(
        analysis_report, "picture", lambda *given: figures.append(draw(*given)) or figures[-1]
    )
    for game, options in {SIGNAL: {}, NAVIGATION: {"max_cycles": 10}}.items():
        agents.analyze(Idle(game), tmp_path / game, 20, options, game, figure_format="SVG")
        pictures = list((tmp_path / game).glob("*.png"))
        assert [b"<svg" in each.with_suffix(".svg").read_bytes() for each in pictures] == [True] * 2
    for ax in (ax for figure in figures for ax in figure.axes):
        assert ax.lines
        assert all(len(line.get_xdata()) for line in ax.lines)


def test_a_large_network_is_drawn_as_its_matrix():
    weights = np.random.default_rng(0).normal(size=(30, 5))
    edges = [(-1 - i, o, w) for (i, o), w in np.ndenumerate(weights)]
    ax = analysis.plot_network(edges, list(map(str, range(30))), list("abcde"), new_axes())
    np.testing.assert_array_equal(ax.images[0].get_array()[:, :30], weights.T)


def test_every_candidate_shows_in_the_referential_viewer():
    options = {"objects": 256, "features": 8, "shuffle": True, "candidates": 64}
    env = comm_envs.make_batch(REFERENTIAL, 1, **options)
    env.reset(0)
    viewer = comm_envs.rendering.viewer.viewer_for(env)
    viewer.begin(env)
    before = viewer.canvas().pixels()
    for candidate in viewer._candidates:
        candidate[-1] = 1 - candidate[-1]
        before, last = viewer.canvas().pixels(), before
        assert (before != last).any(-1).sum() >= 4


def test_a_gif_of_the_best_robots_is_under_a_megabyte(tmp_path):
    comm_envs.watch(NAVIGATION, agents.load("navigation-best"), tmp_path / "robots.gif")
    assert (tmp_path / "robots.gif").stat().st_size < 10**6


@pytest.mark.parametrize("command", ["list", "evolve SignalGame-v0 --tune sigmaa=1", "analyze x"])
def test_lists_and_errors_load_no_heavy_library(command):
    script = "from agents.cli.main import main; main()"
    arguments = [sys.executable, "-X", "importtime", "-c", script, *command.split()]
    imports = subprocess.run(arguments, capture_output=True, text=True).stderr
    loaded = set(re.findall(r"\| +(\w+)", imports))
    assert "pydantic" in loaded
    assert not loaded & {"numba", "scipy", "matplotlib", "pandas", "torch"}


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    out = tmp_path_factory.mktemp("swept")
    return agents.sweep(PLAN, out, jobs=1, figure_format="pdf"), out


def test_a_sweep_compares_each_cell_with_its_control(swept):
    result, out = swept
    runs, summary = result.to_frame(), result.to_frame("summary")
    assert set(zip(runs.vocabulary_size, runs["settings.sigma"], strict=True)) == {
        (2, 0.5),
        (3, 0.3),
    }
    assert {"shuffled_score", "mutual_information"} <= set(summary.metric)
    means = runs.groupby(["vocabulary_size", "noise"]).test_score.mean()
    scores = summary[summary.metric == "test_score"].set_index(["vocabulary_size", "noise"])
    for size in (2, 3):
        assert np.isnan(scores.difference[size, 0])
        assert scores.difference[size, 1] == pytest.approx(means[size, 1] - means[size, 0])
    last = agents.read_run(out / "runs" / runs.run.iloc[-1])
    assert last["test"]["episodes"] == 120
    assert len(result.to_frame("history")) == runs.generations_run.sum()
    drawn = result.plot(axis="noise", difference=True, ax=new_axes()).containers
    assert [each[0].get_ydata()[0] for each in drawn] == scores.difference[:, 1].tolist()


def test_a_sweep_writes_a_report_and_keeps_its_test_budget(swept):
    _, out = swept
    agents.sweep(PLAN, out, jobs=1)  # opening it again must not cost the PDF files
    names = {"means-1-1", "means-2-1", "differences-1-1", "differences-2-1", "curves-1"}
    assert {each.stem for each in out.glob("*.pdf")} == names
    assert (out / "report.html").read_text().count("<img") == len(names)
    with pytest.raises(UsageError, match="tested with test_episodes = 120"):
        agents.sweep(PLAN | {"test_episodes": 500}, out)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"control": {"nois": 0}}, "did you mean 'noise'"),
        ({"control": {"noise": 0.5}}, "no cell of the grid"),
        ({"control": "noise"}, "control takes values"),
        ({"test_episodes": 1}, "test_episodes must be"),
        ({"grid": {"noise": [0], "together": [1, 2]}}, "together takes tables"),
        ({"grid": {"noise": [0], "together": [{"noise": 1}]}}, "twice"),
    ],
)
def test_a_bad_plan_is_refused_before_any_run(changes, cause, tmp_path):
    with pytest.raises(UsageError, match=cause):
        agents.sweep(PLAN | changes, tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("seeds", [3, 10])
def test_the_interval_of_a_difference_covers_the_truth(seeds):
    rng, covered = np.random.default_rng(seeds), []
    for _ in range(600):
        one, other = (
            {"runs": seeds} | summarize(rng.normal(*of, seeds)) for of in ((1, 1), (0, 3))
        )
        found = difference(one, other)
        covered.append(found["difference_low"] <= 1 <= found["difference_high"])
    assert 0.935 <= np.mean(covered) <= 0.995


def test_a_learning_curve_keeps_the_last_value_of_a_run_that_ended():
    steps, mean, margin = mean_curve([np.array([0.0, 1]), np.array([0.0, 2, 3])])
    assert (steps.tolist(), mean.tolist()) == ([0, 1, 2], [0, 1.5, 2])
    assert mean[2] + margin[2] == pytest.approx(comm_envs.mean_interval([1, 3]).high)


@pytest.mark.parametrize("fails", [False, True])
def test_a_sweep_keeps_its_runs_whatever_a_games_own_measures_do(fails, tmp_path, monkeypatch):
    def extend(self, report, transcript):
        report["measures"] |= {"dialect": report["missing"] if fails else "tonal", "peaks": [1, 2]}

    monkeypatch.setattr("comm_envs.games.signaling.language.SignalLanguage.extend", extend)
    result = agents.sweep({"env": SIGNAL, "generations": 2, "seeds": 2}, tmp_path, jobs=1)
    assert not result.failures
    assert not {"dialect", "peaks", "measures_error"} & {row["metric"] for row in result.summary}
    assert result.rows[0].get("dialect") == (None if fails else "tonal")
    assert ("KeyError" in (tmp_path / "report.html").read_text()) == fails


def test_long_values_that_end_alike_keep_their_own_labels():
    assert _plain([0, *range(30)]) != _plain([1, *range(30)])


def test_a_meaning_that_recurs_is_in_a_corpus_once():
    meanings, signals = (
        np.array([[1], [0], [1], [1], [0]]),
        np.array([4, 2, 3, 3, 2])[:, None, None],
    )
    said = Utterances(["kind"], meanings, signals, signals, np.arange(5))
    corpus = corpus_of(said, np.ones(5, bool))
    assert (corpus.meanings.tolist(), corpus.messages.tolist()) == ([[0], [1]], [[2], [3]])
    assert corpus.frequencies.tolist() == [2, 3]


def test_many_values_that_vary_together_leave_room_for_the_panels(tmp_path):
    rates = ("conn_add_prob", "conn_delete_prob", "node_add_prob", "node_delete_prob")
    together = [{f"settings.neat.{name}": rate for name in rates} for rate in (0.1, 0.2)]
    plan = {"env": SIGNAL, "generations": 2, "grid": {"together": together}}
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "constrained_layout not applied")
        ax = agents.sweep(plan, tmp_path, jobs=1).plot(ax=new_axes())
    assert [each.get_text() for each in ax.get_xticklabels()] == ["1", "2"]
