"""With no flags, the command tells the truth and destroys nothing."""

import json
import signal
import sys
from io import StringIO

import numpy as np
import pandas as pd
import pytest
from command_line import make_table, run, save, spawn
from shared import SHARED, needs_shared

import nbfast

TABLE = make_table()
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes and signals")


def read(text):
    return pd.read_csv(StringIO(text), dtype=str)


def test_every_command_says_that_noise_is_noise_and_succeeds(tmp_path):
    table = save(tmp_path, TABLE.drop(columns=["strong", "weak"]))
    selected = run("select", *table, "--output", tmp_path / "out.csv", "--plot", tmp_path / "p.png")
    assert selected.status == 0 and "No column is selected" in selected.out
    assert list(pd.read_csv(tmp_path / "out.csv")) == ["kind"]
    assert "Final subset: none" in run("evaluate", *table).out
    fitted = run("fit", *table, "--model", tmp_path / "m", "--plot", tmp_path / "q.png")
    assert fitted.status == 0 and "gives every row the class shares" in fitted.out
    predicted = run("predict", table[0], "--model", tmp_path / "m", "--keep", "id")
    assert set(read(predicted.out).p_ill.astype(float).round(9)) == {0.5} and len(read(predicted.out)) == 60
    assert "no column" in predicted.err and "AUC 0.500" in " ".join(predicted.err.split())


@pytest.mark.parametrize("flags", [[], ["--method", "radius"], ["--metric", "euclidean"]])
def test_fit_prints_the_held_out_score_of_evaluate_first(tmp_path, flags):
    table = [*save(tmp_path), *flags]
    found = json.loads(run("evaluate", *table, "--json").out)
    first = run("fit", *table, "--model", tmp_path / "m").out.split("\n\n")[1]
    assert first.startswith(f"Held-out AUC, fitting anew in each of 5 folds: {found['held_out_score']:.4f}")
    assert (
        f"log loss {found['log_loss']:.3f}" in first
        and found["judge"] == ("radius" if flags else "soft") + " votes"
    )


@pytest.mark.parametrize(
    ("text", "threshold"),
    [("0.2", 0.2), ("balanced", "balanced"), ("sensitivity=0.95", {"sensitivity": 0.95})],
)
def test_a_threshold_is_saved_and_predict_scores_the_model(tmp_path, text, threshold):
    table, model = save(tmp_path), tmp_path / "m"
    assert (
        "The model names class ill from"
        in run("fit", *table, "--model", model, "--threshold", text, "--pos-label", "ill").out
    )
    X = TABLE.drop(columns=["id", "kind"])
    expected = nbfast.NeighborhoodModel(threshold=threshold, pos_label="ill").fit(X, TABLE.kind).predict(X)
    done = run("predict", table[0], "--model", model)
    assert read(done.out).predicted.tolist() == expected.tolist()
    assert (
        f"sensitivity {np.mean(expected[TABLE.kind == 'ill'] == 'ill'):.3f}" in " ".join(done.err.split())
        and "in-sample" in done.err
    )


def test_predict_scores_only_the_labels_that_it_knows(tmp_path):
    run("fit", *save(tmp_path), "--model", tmp_path / "m")
    new = TABLE.assign(kind=["", "other", *TABLE.kind[2:].str.upper()]).rename(columns={"kind": "truth"})
    predict = "predict", save(tmp_path, new)[0], "--model", tmp_path / "m"
    assert run(*predict).err == ""
    assert "on 58 rows, without 2 whose label is missing or new" in run(*predict, "--target", "truth").err
    assert "Not scored" in run(*predict, "--target", "flat").err


@pytest.mark.parametrize(
    ("command", "flag", "name"),
    [
        ("select", "--output", "o.xlsx"),
        ("select", "--plot", "o.png"),
        ("evaluate", "--plot", "o.svg"),
        ("fit", "--plot", "o.pdf"),
        ("predict", "--output", "o.csv"),
    ],
)
def test_a_file_is_replaced_only_with_force(tmp_path, command, flag, name):
    table, model = save(tmp_path), ["--model", tmp_path / "m"]
    run("fit", *table, *model)
    (tmp_path / name).write_text("precious")
    arguments = {"fit": [*table, *model], "predict": [table[0], *model]}.get(command, table)
    assert "give --force" in run(command, *arguments, flag, tmp_path / name).error
    assert (tmp_path / name).read_text() == "precious"
    assert run(command, *arguments, flag, tmp_path / name, "--force").status == 0
    assert (tmp_path / name).read_bytes() != b"precious"


@posix_only
def test_only_its_owner_may_read_a_model(tmp_path):
    for _ in range(2):
        assert run("fit", *save(tmp_path), "--model", tmp_path / "m").status == 0
        assert (tmp_path / "m").stat().st_mode & 0o777 == 0o600
        (tmp_path / "m").chmod(0o644)


@posix_only
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_during_a_write_leaves_no_draft(tmp_path, name):
    prelude = f"import os, signal; signal.signal(signal.{name}, signal.SIG_DFL)\n"
    prelude += f"os.fsync = lambda _: signal.raise_signal(signal.{name})"
    done = spawn(
        "select",
        *save(tmp_path),
        "--output",
        tmp_path / "o.csv",
        "--plot",
        tmp_path / "p.png",
        prelude=prelude,
    )
    assert done.status == -getattr(signal, name) and list(tmp_path.iterdir()) == [tmp_path / "table.csv"]


def test_the_model_remembers_how_its_file_was_read(tmp_path):
    rows = [f"{40 + i % 2}.{100 + 7 * i};{'нет' if i % 2 else 'да'}\n" for i in range(40)]
    (tmp_path / "t.csv").write_text("цена;ответ\n" + "".join(rows), "koi8-r")
    run("fit", tmp_path / "t.csv", "--decimal", ",", "--encoding", "koi8-r", "--model", tmp_path / "m")
    for text, encoding in ("41.250;1\n40.250", "koi8-r"), ("41250.5;1\n40250.5", "utf-8"):
        (tmp_path / "new.csv").write_text(f"ЦЕНА;n\n{text};2\n", encoding)
        assert read(
            run("predict", tmp_path / "new.csv", "--model", tmp_path / "m").out
        ).predicted.tolist() == ["нет", "да"]


def test_times_with_a_zone_are_not_taken_for_times_without(tmp_path):
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta(TABLE.strong.round(1), "h")
    run(
        "fit",
        *save(tmp_path, TABLE.assign(strong=times.dt.tz_localize("Asia/Tokyo"))),
        "--model",
        tmp_path / "m",
    )
    assert run("predict", tmp_path / "table.csv", "--model", tmp_path / "m").status == 0
    error = run("predict", save(tmp_path, TABLE.assign(strong=times))[0], "--model", tmp_path / "m").error
    assert "column 4 ('strong') holds dates without a time zone, but fit had dates with" in error


def test_day_first_dates_keep_their_reading(tmp_path):
    days = pd.Timestamp("2024-01-20") + pd.to_timedelta((10 * TABLE.strong).round(), "D")
    table = TABLE.assign(strong=days.dt.strftime("%d/%m/%Y")).drop(columns="weak")
    run("fit", *save(tmp_path, table), "--model", tmp_path / "m")
    (tmp_path / "new.csv").write_text("strong,noise,ward\n02/01/2024,0,1\n01/03/2024,0,1\n")
    assert read(run("predict", tmp_path / "new.csv", "--model", tmp_path / "m").out).predicted.tolist() == [
        "well",
        "ill",
    ]
    error = run(
        "select", *save(tmp_path, table.assign(strong=[f"{i % 12 + 1}/3/2024" for i in range(60)]))
    ).error
    assert "day first" in error and "month first" in error and "as in 2024-01-31" in error


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_codes_stay_text_and_come_back_as_they_came(tmp_path, suffix):
    codes = ["007", "07", "7"] * 20
    table = pd.DataFrame({"id": [str(12_700_000_000_000_000_000 + i) for i in range(60)], "code": codes})
    table = table.assign(padded=[f"{i % 29:03}" for i in range(60)], label=codes)
    table.to_csv(tmp_path / "t.csv", index=False)
    output = tmp_path / f"out.{suffix}"
    assert (
        "3 (007: 20, 07: 20, 7: 20)"
        in run("select", tmp_path / "t.csv", "--fixed-features", "1,2,3", "--output", output).out
    )
    assert (pd.read_csv if suffix == "csv" else pd.read_excel)(output, dtype=str).equals(table)
    run("fit", tmp_path / "t.csv", "--model", tmp_path / "m")
    predicted = read(run("predict", tmp_path / "t.csv", "--model", tmp_path / "m", "--keep", "id").out)
    assert (predicted.id.tolist(), predicted.predicted.tolist()) == (table.id.tolist(), codes)


@needs_shared
@pytest.mark.parametrize("name", ["more_files/telco_1000.csv", "data/colon.csv.gz"])
def test_the_truth_about_real_and_shuffled_labels(tmp_path, name):
    table = pd.read_csv(SHARED / name, dtype=str, keep_default_na=False)
    assert json.loads(run("evaluate", SHARED / name, "--json").out)["held_out_score"] > 0.75
    table.iloc[:, -1] = np.random.default_rng(0).permutation(table.iloc[:, -1].tolist())
    table.to_csv(tmp_path / "t.csv", index=False)
    found = json.loads(run("evaluate", tmp_path / "t.csv", "--json").out)
    assert found["selection"]["features"] == [] and found["interval"][0] < 0.5 < found["interval"][1]


def test_a_first_column_is_an_index_under_a_blank_name_but_not_in_a_file_without_names(tmp_path):
    random, path = np.random.default_rng(0), tmp_path / "sweep.csv"
    dose = random.permutation(50) + 1
    sweep = pd.DataFrame({"": dose, "noise": random.random(50), "effect": dose + random.normal(size=50)})
    sweep.to_csv(path, index=False, header=False)
    out = run("select", path, "--task", "regression").out
    assert "tells the rows apart" not in out and "column_1" in out
    sweep.to_csv(path, index=False)
    assert (
        "comes first with no name, and tells the rows apart"
        in run("select", path, "--task", "regression").out
    )
