"""Users' own objects: tables as people save them, labels, and the copy that a run keeps."""

import copy
import json
import pickle
import shutil
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from games import ATTRIBUTE, REFERENTIAL

import agents
import comm_envs
from comm_envs import UsageError
from comm_envs.objects.rows import RowFinder

NUMBERS = "width,height,kind\n1.5,2,cat\n0.25,-3,dog\n4,1e2,cat\n7,0.5,dog\n"
WORDS = "color,size\nred,big\nred,small\nblue,big\nblue,small\n"


def without_header(text):
    return text.partition("\n")[2]


def numbered(text, first):
    lines = text.splitlines()
    return "\n".join([first + lines[0], *(f"{i},{line}" for i, line in enumerate(lines[1:], 1))])


SAVED_AS = {
    "bom and crlf": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": lambda text: "sep=;\n" + text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "spaces": lambda text: " " + text.replace(",", "   ").replace("\n", " \n "),
    "padded": lambda text: text.replace(",", " , "),
    "quoted": lambda text: '"' + text.strip().replace(",", '","').replace("\n", '"\n"') + '"',
    "empty rows": lambda text: "\n" + text.replace("\n", "\n\n,\n  \n"),
    "trailing commas": lambda text: text.replace("\n", ",\n"),
    "no header": without_header,
    "title": lambda text: "Things, as of May, in all, roughly\nBy hand\n\n" + text,
    "padded title": lambda text: "Things" + "," * text.partition("\n")[0].count(",") + "\n" + text,
    "title and no header": lambda text: "Things\n" + without_header(text),
    "pandas index": lambda text: numbered(text, ","),
    "R row names": lambda text: numbered(text, ""),
}


def config_of(game, tmp_path, text, **options):
    (tmp_path / "a.csv").write_bytes(text.encode())
    return comm_envs.make_batch(game, 1, objects=tmp_path / "a.csv", **options).config


@pytest.mark.parametrize("saved_as", SAVED_AS)
def test_a_table_as_people_save_it_gives_the_same_game(saved_as, tmp_path):
    save = SAVED_AS[saved_as]
    config = config_of(REFERENTIAL, tmp_path, save(NUMBERS), label=-1, candidates=2)
    assert config.feature_table().tolist() == [[1.5, 2], [0.25, -3], [4, 100], [7, 0.5]]
    assert config.labels.tolist() == [0, 1, 0, 1]
    world = config_of(ATTRIBUTE, tmp_path, save(WORDS)).world
    assert world.values == [["blue", "red"], ["big", "small"]]
    assert world.codes.tolist() == [[1, 0], [1, 1], [0, 0], [0, 1]]


@pytest.mark.parametrize(
    ("game", "text", "message"),
    [
        (REFERENTIAL, "a,b\n\n1,2\n3,\n", "row 4: column b is empty"),
        (REFERENTIAL, "a,b\n1,2\n3\n5,6\n", "row 3: column b is empty"),
        (REFERENTIAL, "3\n1,2\n5,6\n", "row 1: column 1 is empty"),
        (REFERENTIAL, "a,b\n1,2\n3,4,5\n5,6\n", "row 3 has too many cells"),
        (REFERENTIAL, "a,b\n1,2\n3,4,5,6\n5,6\n", "row 3 has too many cells"),
        (REFERENTIAL, "1,2,3,4,5\n3,4\n5,6\n", "row 1 has too many cells"),
        (REFERENTIAL, "a,b\n1,2\n3,x\n4,5\n", "row 3: column b is 'x', which is no number"),
        (REFERENTIAL, "1,n/a\n3,4\n5,6\n", "row 1 has numbers, but 'n/a' is none"),
        (REFERENTIAL, "a,b\n1,2\n3,1e99\n", "row 3: column b is too large"),
        (REFERENTIAL, "a,b\n1,2\n3,4\n1.0,2\n", "rows 2 and 4 are equal"),
        (REFERENTIAL, "a\tb\n1,200\t2\n3\t4\n", "decimals or thousands"),
        (REFERENTIAL, "a,b\n", "1 rows|no rows"),
        (ATTRIBUTE, WORDS + "red,\n", "row 6: column size is empty"),
        (ATTRIBUTE, "red,\n" + without_header(WORDS), "row 1: column 1 is empty"),
        (ATTRIBUTE, WORDS + "red,big\n", "rows 2 and 6 are equal"),
        (ATTRIBUTE, WORDS + "Red,tiny\n", "spell it one way"),
        (ATTRIBUTE, "a,b\n1,2\n2,1\nNA,1\n", "row 4: column a is 'NA', among numbers"),
    ],
)
def test_a_doubtful_table_is_refused_by_row_and_cause(game, text, message, tmp_path):
    with pytest.raises(UsageError, match=f"a.csv: .*({message})"):
        config_of(game, tmp_path, text)


def test_arrays_frames_and_files_give_the_same_objects(tmp_path):
    rows, labels = np.random.default_rng(0).normal(size=(9, 2, 2)), np.arange(9) % 3
    frame = pd.DataFrame(rows.reshape(9, 4), index=range(50, 59)).assign(Kind=labels)
    np.save(tmp_path / "a.npy", frame.to_numpy())
    np.savez(tmp_path / "a.npz", images=rows, kind=labels)
    frame.to_csv(tmp_path / "a.TSV", sep="\t")
    for objects, label in (
        (frame, "kind"),
        (frame.to_numpy(), 4),
        (frame.to_numpy().tolist(), -1),
        (tmp_path / "a.npy", 4),
        (str(tmp_path / "a.npz"), "kind"),
        (tmp_path / "a.TSV", "KIND"),
    ):
        config = comm_envs.make_batch(REFERENTIAL, 1, objects=objects, label=label).config
        assert np.array_equal(config.feature_table(), rows.reshape(9, 4).astype(np.float32))
        assert np.array_equal(config.labels, labels)


def test_a_pickle_is_never_loaded(tmp_path):
    np.save(tmp_path / "a.npy", np.array([{}, {}]), allow_pickle=True)
    with pytest.raises(UsageError, match="not a NumPy file"):
        comm_envs.make_batch(REFERENTIAL, 1, objects=tmp_path / "a.npy")


def labeled(counts):
    """Rows of (own number, label, label)."""
    labels = np.arange(len(counts)).repeat(counts)
    return {"objects": np.column_stack([np.arange(len(labels)), labels, labels]), "label": 2}


@pytest.mark.parametrize("held_out", [False, True])
def test_the_right_candidate_is_another_row_of_the_label(held_out):
    env = comm_envs.make_batch(REFERENTIAL, 3000, held_out=0.3, **labeled([8, 12, 20, 9]))
    starts = np.resize((env.held_out_starts() if held_out else env.test_starts())["concept"], 3000)
    seen = env.reset(0, starts={"concept": starts})
    sent, shown = seen["sender"][:, 0], seen["receiver"][:, 0, 1:].reshape(-1, 3, 2).astype(int)
    assert np.array_equal(shown[..., 1] == sent[:, [1]], np.eye(3, dtype=bool)[env.answers])
    assert (shown[..., 0] != sent[:, [0]]).all()
    assert (env.config.pool.is_held_out[shown[..., 0]] == held_out).all()


class Likeliest:
    """Says nothing, and picks the candidate with the least first feature."""

    def reset(self, mask):
        pass

    def act(self, observations):
        seen = observations["receiver"]
        return {"sender": 0 * seen[..., :1], "receiver": seen[..., 1::2].argmin(-1, keepdims=True)}


@pytest.mark.parametrize(
    "options",
    [
        labeled([40, 20, 10, 10, 8]),
        labeled([10] * 4),
        {"objects": np.arange(40).reshape(20, 2), "prior": "zipf", "shuffle": True},
    ],
)
def test_chance_is_what_the_best_silent_team_scores(options):
    report = comm_envs.evaluate(
        REFERENTIAL, Likeliest(), 20_000, conditions=[], held_out=0.25, **options
    )
    for scores in (report, report["held_out"]):
        assert scores["accuracy"] == pytest.approx(scores["chance"], abs=0.012)
    perfect = comm_envs.evaluate(REFERENTIAL, "scripted", conditions=[], held_out=0.25, **options)
    assert perfect["accuracy"] == perfect["held_out_accuracy"] == 1


def test_a_table_is_held_once():
    table = np.random.default_rng(0).random((20_000, 100), np.float32)
    env = comm_envs.make_batch(REFERENTIAL, 10, objects=table, shuffle=True)
    env.reset(0)
    tracemalloc.start()
    others = [copy.deepcopy(env), comm_envs.make_batch(REFERENTIAL, 99, **env.config.as_dict())]
    others += [comm_envs.make_batch(REFERENTIAL, 1, objects=table), pickle.loads(pickle.dumps(env))]
    for other in others:
        other.reset(0)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < table.nbytes / 2


def test_a_run_keeps_its_own_copy_of_the_objects(tmp_path, cli):
    (tmp_path / "a.csv").write_text(NUMBERS)
    options = ["--set=objects=a.csv", "--set=label=kind", "--set=candidates=2", "--algorithm=ga"]
    assert cli("evolve", REFERENTIAL, *options, "--generations=2", "--out=run")[0] == 0
    (tmp_path / "a.csv").unlink()
    (stored,) = shutil.move(tmp_path / "run", tmp_path / "moved").glob("*.npz")
    assert (
        json.loads((stored.parent / "config.json").read_text())["options"]["objects"] == stored.name
    )
    assert cli("resume", "moved", "--generations=3")[0] == 0
    assert cli("evolve", "--config=moved/config.json", "--out=again")[0] == 0
    assert (
        cli("analyze", "again", "--episodes=20")[0] == cli("watch", "again", "--out=a.gif")[0] == 0
    )
    agents.load("moved").save(tmp_path / "elsewhere/team.json")
    assert agents.load("elsewhere/team.json").options == agents.load("moved").options
    stored.unlink()
    assert stored.name in cli("evaluate", "moved")[2]


def test_a_sweep_sends_large_options_to_its_workers(tmp_path):
    options = {"attributes": 2, "values": 40, "prior": np.arange(1.0, 1601)}
    plan = {"env": ATTRIBUTE, "generations": 1, "options": options, "seeds": 2}
    plan["settings"] = {"population": 4, "hidden": 0}
    for _ in range(2):  # the second time, it finds its runs
        rows = agents.sweep(plan, tmp_path, jobs=2).rows
    team = agents.load(tmp_path / "runs" / rows[1]["run"])
    assert team.options["prior"].arrays["values"][-1] == 1600


def test_an_accent_is_the_same_however_it_is_encoded():
    rows = [["caf\u00e9", "a"], ["cafe\u0301", "b"], ["tea", "a"]]
    assert comm_envs.make_batch(ATTRIBUTE, 1, objects=rows).config.world.sizes == [2, 2]


@pytest.mark.parametrize("kind", [np.float32, np.int16])
@pytest.mark.parametrize("count", [1, 2, 3, 7, 64, 300])
def test_rows_are_found_at_their_first_place(count, kind):
    table = np.random.default_rng(count).integers(-2, 3, (count, 3)).astype(kind)
    expected = [table.tolist().index(row) for row in table.tolist()]
    assert RowFinder(table).find(np.asfortranarray(table)).tolist() == expected
    assert 0 <= RowFinder(table).find(np.full((1, 3), 9, kind))[0] < count
