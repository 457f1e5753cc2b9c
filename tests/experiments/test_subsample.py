import json

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import kronplex as kp
from kronplex.cli import main
from kronplex.experiments import Experiment, draw, subsample, sweep

MODEL = kp.wmgm.Model([0.7, 0.3], [[0.8, 0.5], [0.5, 0.4]], 3)
CLEAR = kp.wmgm.Model([0.3, 0.7], [[0.5, 0.15], [0.15, 0.8]], 2)
QUICK = {"restarts": 0, "method": "variational", "repeats": 2}


def timeless(result):
    return result.table.drop(columns="seconds")


def test_the_error_falls_and_a_row_can_be_redrawn():
    population = CLEAR.population(10**9, seed=0)
    result = subsample(population, [3, 40, 400], repeats=3, restarts=4, max_sweeps=100, seed=0)
    table, summary = result.table, result.summary()
    assert table["status"].tolist() == ["too few edges"] * 3 + ["fitted"] * 6
    assert summary["fitted"].tolist() == [0, 3, 3]
    assert summary["error"][2] < min(0.03, summary["error"][1])
    assert summary["coverage"][2] > 0.7
    row = table.iloc[-1]
    found, true = row[["l_0", "p_0_0", "p_0_1", "p_1_1"]], np.array([0.3, 0.5, 0.15, 0.8])
    assert row["error"] == pytest.approx(np.mean(abs(found - true) / true))
    assert row["p_0_0_low"] < row["p_0_0"] < row["p_0_0_high"]
    assert draw(population, 400, seed=row["seed"]).n_edges == row["n_edges"]
    assert "uniform" in repr(result)


@pytest.mark.parametrize("damage", [{"designs": "thinning", "keep": 0.4}, {"noise": 0.2}])
def test_known_damage_is_corrected_or_else_shown(damage):
    binary = kp.wmgm.Model(CLEAR.lengths, CLEAR.probabilities, 2, likelihood="binary")
    model, options = binary if "noise" in damage else CLEAR, QUICK | {"restarts": 4, "seed": 0}
    corrected, plain = (subsample(model, 400, correct=c, **damage, **options) for c in (1, 0))
    assert corrected.summary()["bias"][0] < 0.05
    assert plain.summary()["bias"][0] > 0.15


def test_a_graph_is_set_against_its_whole_fit_on_one_set_of_bins(tmp_path, monkeypatch):
    graph, calls = CLEAR.sample(150, seed=0), []

    def spy(data, **options):
        calls.append(options)
        return kp.wmgm.fit(data, **options)

    monkeypatch.setattr("kronplex.experiments.trial.fit", spy)
    options = QUICK | {"restarts": 4, "levels": 2, "designs": ["uniform", "degree"]}
    result = subsample(graph, [40, 150], seed=0, out=tmp_path, **options)
    assert result.truth.likelihood == "hurdle"
    assert all(np.array_equal(call["bins"], result.truth.bins) for call in calls)
    assert result.table.query("size == 150")["error"].max() < 0.01
    monkeypatch.setattr("kronplex.experiments.subsampling.fit", None)
    assert_frame_equal(subsample(graph, [40, 150], out=tmp_path, **options).table, result.table)
    assert len(calls) == 8 + 3  # the samples, and the refits for the floor
    with pytest.raises(ValueError, match="differ in: data"):
        subsample(CLEAR.sample(150, seed=1), [40, 150], out=tmp_path, **options)


def test_a_rows_estimates_are_in_the_order_that_gives_its_error():
    # So small a true probability makes the least relative error swap the closest classes.
    truth = kp.wmgm.Model([0.7, 0.3], [[1e-3, 0.15], [0.15, 0.9]], 2)
    options = QUICK | {"restarts": 4, "seed": 0}
    result = subsample(CLEAR.sample(200, seed=0), 150, truth=truth, **options)
    found, true = result.table[["l_0", "p_0_0", "p_0_1", "p_1_1"]], [0.7, 1e-3, 0.15, 0.9]
    assert np.allclose((abs(found - true) / true).mean(axis=1), result.table["error"])


def test_a_folder_in_which_nothing_was_finished_takes_other_settings(tmp_path):
    def interrupt(stage, share):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        subsample(MODEL, 300, out=tmp_path, progress=interrupt, **QUICK)
    assert subsample(MODEL, 30, out=tmp_path, **QUICK).table["size"].tolist() == [30, 30]


def test_the_smallest_sample_and_its_power_law():
    rows = [
        {"population": n, "size": size, "error": n**0.5 / size if size > 10 else np.nan}
        for n in (100, 10_000, 10**8)
        for size in (10, 20, 200, 500)
    ]
    rest = dict.fromkeys(["keep", "noise", "seed", "n_edges", "coverage", "seconds"], 0)
    rest |= dict.fromkeys(["l_0", "p_0_0", "p_0_1", "p_1_1"], 0.5)
    result = Experiment(pd.DataFrame(rows).assign(design="uniform", **rest), MODEL, {})
    assert result.smallest_sample(0.5)["size"].tolist() == [20, 200, pd.NA]
    law = result.power_law(0.5).iloc[0]
    assert [law["prefactor"], law["exponent"]] == pytest.approx([2, -0.5])


@pytest.mark.parametrize(
    ("floor", "coverages", "size", "withheld"),
    [
        (0.0, (0.9, 0.9), 20, ""),
        (0.0, (np.nan, np.nan), 20, ""),
        (0.02, (1.0, 1.0), 40, ""),
        (0.0, (0.5, 0.9), 40, ""),
        (0.04, (1.0, 1.0), pd.NA, "error plus floor is too large"),
        (np.nan, (1.0, 1.0), pd.NA, "the floor is unknown"),
        (0.02, (1.0, 0.5), pd.NA, "intervals miss the truth"),
    ],
)
def test_advice_allows_for_the_floor_and_the_coverage(floor, coverages, size, withheld):
    table = pd.DataFrame({"size": [20, 40], "error": [0.04, 0.02], "coverage": coverages})
    rest = dict.fromkeys(["keep", "noise", "seed", "n_edges", "seconds"], 0)
    table = pd.concat([table] * 10).assign(design="uniform", population=100, **rest)
    least = Experiment(table, None, {}, floor).smallest_sample(0.05)
    assert (least["size"].tolist(), least["withheld"].fillna("")[0]) == ([size], withheld)


def test_the_floor_is_the_error_of_samples_of_all_the_nodes(tmp_path):
    graph, options = MODEL.sample(60, seed=0), {"restarts": 0, "max_sweeps": 20, "seed": 0}
    result = subsample(graph, 60, levels=2, repeats=6, out=tmp_path, **options)
    assert result.table["error"].min() / 2 < result.floor < 2 * result.table["error"].max()
    assert (len(result.table), kp.load(tmp_path).floor) == (6, pytest.approx(result.floor))
    own = kp.wmgm.fit(graph, levels=2, **options)
    assert subsample(graph, 30, truth=own, repeats=1, **options).floor > 0
    assert subsample(graph, 30, truth=MODEL, repeats=1, **options).floor == 0


@pytest.mark.parametrize(
    "change", [{"seed": 1}, {"sizes": 31}, {"restarts": 1}, {"correct": False}, {"data": CLEAR}]
)
def test_a_folder_refuses_another_experiment(tmp_path, change):
    options = QUICK | {"data": MODEL, "sizes": 30, "seed": 0, "out": tmp_path}
    subsample(**options)
    with pytest.raises(ValueError, match="other settings or data"):
        subsample(**options | change)


def test_a_torn_cell_is_redone_and_threads_do_not_matter(tmp_path):
    first = subsample(MODEL, 30, out=tmp_path, **QUICK)
    min((tmp_path / "cells").iterdir()).write_bytes(b"")
    assert_frame_equal(
        timeless(subsample(MODEL, 30, out=tmp_path, threads=1, **QUICK)), timeless(first)
    )


def test_a_torn_fit_of_the_whole_graph_is_redone(tmp_path):
    graph, options = CLEAR.sample(60, seed=0), QUICK | {"levels": 2, "out": tmp_path}
    first = subsample(graph, 30, **options)
    whole = max((tmp_path / "cells").iterdir(), key=lambda path: path.stat().st_size)
    whole.write_bytes(whole.read_bytes()[:500])
    assert_frame_equal(subsample(graph, 30, **options).table, first.table)
    assert np.array_equal(kp.load(whole).model.probabilities, first.truth.probabilities)


def test_a_folder_opens_with_its_truth_and_its_finished_rows(tmp_path):
    def look(stage, share):
        if share == 0.5:
            assert len(kp.load(tmp_path).table) == 2
            with pytest.raises(ValueError, match="another run is using"):
                subsample(MODEL, [20, 30], out=tmp_path, **QUICK)
            looked.append(stage)

    looked = []
    result = subsample(MODEL, [20, 30], out=tmp_path, progress=look, **QUICK)
    assert looked
    assert_frame_equal(kp.load(tmp_path).table, result.table)
    assert_frame_equal(kp.load(tmp_path).summary(), result.summary())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sizes": 2000, "populations": 1000}, "size"),
        ({"designs": "degree"}, "cannot be cheap"),
        ({"designs": "star"}, "one of"),
        ({"keep": 0.5}, "thinning"),
        ({"noise": 1}, "noise"),
        ({"levels": 2}, "like the truth"),
        ({"repeats": 10**9}, "limit"),
        ({"scheduler": 5}, "scheduler"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(tmp_path, options, message):
    with pytest.raises(ValueError, match=message):
        subsample(MODEL, out=tmp_path, **options)
    assert not list(tmp_path.iterdir())


def command(capsys, *arguments):
    with pytest.raises(SystemExit) as stopped:
        main(["subsample", *map(str, arguments)])
    return stopped.value.code, capsys.readouterr()


def test_the_command_gives_the_table_of_the_call(tmp_path, capsys):
    line = "--lengths 0.7,0.3 --probabilities 0.8,0.5,0.5,0.4 --sizes 2,30:60:30 --repeats 2"
    line += " --populations 1e3,1e9 --method variational --restarts 0 --seed 0 --json"
    code, printed = command(capsys, *line.split(), "--out", tmp_path)
    expected = timeless(subsample(MODEL, [2, 30, 60], populations=[1000, 10**9], seed=0, **QUICK))
    assert code == 0
    assert_frame_equal(pd.read_csv(tmp_path / "table.csv").drop(columns="seconds"), expected, False)
    assert {"summary", "smallest_sample", "power_law"} <= json.loads(printed.out).keys()
    assert command(capsys, "--sizes", "1:2")[0] == 2


def test_a_multiplex_sweep_from_the_call_and_the_command(tmp_path, capsys):
    rng, path = np.random.default_rng(0), tmp_path / "layers.edges"
    ends = np.sort([*rng.integers(0, 40, (300, 2)), *rng.integers(20, 60, (300, 2))])
    path.write_text("".join(f"{1 + i // 300} {u} {v}\n" for i, (u, v) in enumerate(ends)))
    result = sweep(
        kp.read_multiplex(path), [0, 0.6, 1], methods=["cavity", "em"], repeats=2, seed=0
    )
    cavity, em = (result.table.query(f"method == '{name}'") for name in ("cavity", "em"))
    assert cavity["n_hidden"].tolist() == em["n_hidden"].tolist()
    assert cavity["status"].iloc[-1] == "nothing hidden"
    assert result.summary()["mean_auc"][1] > 0.7
    line = "--shares 0,0.6,1 --methods cavity,em --repeats 2 --seed 0 --json"
    rows = json.loads(command(capsys, path, *line.split())[1].out)["table"]
    assert rows[2]["accuracy"] == result.table["accuracy"][2]

    edges = pd.DataFrame(ends, columns=["source", "target"]).assign(layer=np.repeat([1, 2], 300))
    edges.assign(side=["left", "right"] * 300).to_csv(sides := tmp_path / "sides.csv", index=False)
    line = "--shares 0 --methods em --repeats 1 --where side=left --json"
    [row] = json.loads(command(capsys, sides, *line.split())[1].out)["table"]
    assert row["n_hidden"] == 2 * kp.read_multiplex(sides, where={"side": ["left"]}).n_edges
