"""One table in every format, names that could do harm, and the library's warnings in the command's terms."""

import csv
import json
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from command_line import make_table, run, save

import nbfast


def typed_table():
    random, n = np.random.default_rng(1), 150
    parts = random.integers(0, 50, (3, n))
    table = pd.DataFrame(
        {
            "dose": np.where(random.random(n) < 0.05, np.nan, parts[0] / 8),
            "seen": pd.Timestamp("2024-01-01 08:00") + pd.to_timedelta(parts[1] * 31, "h"),
            "ward": pd.Series(np.array(["a b", "it's", "c,d"])[parts[2] // 17]).mask(random.random(n) < 0.05),
            "smokes": random.random(n) < 0.5,
            "noise": random.integers(0, 9, n),
        }
    )
    risk = parts.sum(axis=0) + 25 * table["smokes"]
    return table.assign(outcome=np.where(risk > risk.median(), "ill", "well"))


def to_arff(table, path):
    kinds = [
        "real",
        'date "dd.MM.yyyy HH:mm"',
        """{'a b',"it's",'c,d'}""",
        "{False,True}",
        "integer",
        "{ill,well}",
    ]
    header = "".join(f"@attribute {name} {kind}\n" for name, kind in zip(table, kinds, strict=True))
    cells = table.assign(seen=table["seen"].dt.strftime("%d.%m.%Y %H:%M")).to_numpy()
    rows = (",".join("?" if pd.isna(cell) else f'"{cell}"' for cell in row) for row in cells)
    path.write_text(f"@relation r\n{header}@data\n" + "\n".join(rows))


@pytest.mark.parametrize("method", ["radius", "soft"])
def test_every_format_gives_the_selection_of_the_frame(tmp_path, method):
    table = typed_table()
    table.to_csv(tmp_path / "t.csv", index=False)
    table.to_parquet(tmp_path / "t.parquet")
    table.to_excel(tmp_path / "t.xlsx", index=False)
    to_arff(table, tmp_path / "t.arff")
    expected = nbfast.select_features(table.iloc[:, :-1], table["outcome"], method=method)
    assert {"dose", "seen", "ward", "smokes"} <= set(expected.names)
    for path in tmp_path.iterdir():
        found = nbfast.Selection.from_json(run("select", path, "--json", "--method", method).out)
        assert (found.names, found.scores) == (expected.names, expected.scores), path.name


def test_times_go_through_a_model_and_an_estimator(tmp_path):
    table, model = typed_table(), tmp_path / "m"
    table.to_csv(tmp_path / "t.csv", index=False)
    table.to_parquet(tmp_path / "t.parquet")
    assert (
        json.loads(run("evaluate", tmp_path / "t.csv", "--estimator", "logistic", "--json").out)[
            "held_out_score"
        ]
        > 0.9
    )
    assert run("fit", tmp_path / "t.csv", "--model", model).status == 0
    predicted = [
        line.partition(",")[0]
        for line in run("predict", tmp_path / "t.parquet", "--model", model).out.split()
    ]
    assert predicted[1:] == nbfast.NeighborhoodModel.load(model).predict(table).tolist()


def test_new_libsvm_rows_need_not_mention_every_column(tmp_path):
    (tmp_path / "train").write_text("".join(f"{i % 2} 1:{i % 7} 3:{i % 2 * 5}\n" for i in range(40)))
    (tmp_path / "new").write_text("0 1:2\n0 1:3\n")
    run("fit", tmp_path / "train", "--model", tmp_path / "m")
    lines = run("predict", tmp_path / "new", "--model", tmp_path / "m").out.split()
    assert [line[0] for line in lines[1:]] == ["0", "0"]


def test_baskets(tmp_path):
    rows = [f"{'t' * (i % 2)},{'t' * (i % 3 > 0)},{['low', 'high'][i % 2]}\n" for i in range(40)]
    (path := tmp_path / "t.csv").write_text("milk,tea,total\n" + "".join(rows))
    refusal = run("select", path, "--method", "radius").error
    assert refusal.endswith("if a missing cell means no, give --missing-as-category")
    assert json.loads(run("select", path, "--json").out)["names"] == ["milk"]
    assert json.loads(run("select", path, "--missing-as-category", "--json").out)["names"] == ["milk"]
    run("fit", path, "--missing-as-category", "--method", "radius", "--model", tmp_path / "m")
    result = run("predict", path, "--model", tmp_path / "m")
    assert [line.partition(",")[0] for line in result.out.split()[1:3]] == ["low", "high"]
    assert "warning" not in result.err


def test_formulas_stay_text_in_csv_and_read_back(tmp_path):
    cells = ["=1+1", "+A1", "-2+3", "@SUM(1)", "\t=1", "\r=1", "-", "-1.5", "+49", "plain"]
    table = pd.DataFrame({"@k": cells * 2, "-n": -np.arange(20) / 4, "class": list("xy") * 10})
    table.to_parquet(tmp_path / "t.parquet")
    run("select", tmp_path / "t.parquet", "--fixed-features", "1,2", "--output", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="") as file:
        texts, numbers, _ = zip(*csv.reader(file), strict=True)
    assert texts[:11] == ("'@k", *(f"'{cell}" for cell in cells[:6]), "-", "-1.5", "'+49", "plain")
    assert numbers[:4] == ("'-n", "0", "-0.25", "-0.5")
    again = run("select", tmp_path / "out.csv", "--categorical", "@k", "--fixed-features", "1,2", "--json")
    assert json.loads(again.out)["names"] == ["@k", "-n"]


@pytest.mark.parametrize("command", ["select", "evaluate"])
def test_names_cannot_steer_a_terminal_or_break_a_drawing(tmp_path, command):
    table = make_table().rename(columns={"strong": "a\x1b[2Jb", "weak": "c\u202ed"})
    table["kind"] += "\x07<&"
    result = run(command, *save(tmp_path, table), "--fixed-features", "4,5", "--plot", tmp_path / "p.svg")
    assert result.status == 0 and not set("\x1b\u202e\x07") & set(result.out + result.err)
    assert r"a\x1b[2Jb" in result.out and r"c\u202ed" in result.out
    assert ElementTree.parse(tmp_path / "p.svg").getroot().tag.endswith("svg")


def test_names_are_escaped_before_they_are_aligned():
    X = make_table()[["strong", "weak"]].set_axis(["a\x1b\n", "c\u202e"], axis=1)
    lines = repr(
        nbfast.select_features(X, make_table()["kind"], method="radius", n_features_to_select=2)
    ).splitlines()
    assert lines[1].isprintable() and len({line.index(" 0.") for line in lines[1:4]}) == 1


def test_columns_named_x_and_y(tmp_path):
    table = make_table()[["id", "kind", "strong", "weak"]].rename(columns={"strong": "X", "weak": "Y"})
    error = run("select", *save(tmp_path, table), "--radius", 0.01, "--on-empty", "error").error
    assert "('X')" in error and "the table" not in error


def test_traps_name_the_files_columns_and_flags(tmp_path):
    table = make_table().assign(
        patient=[f"p{i % 12}" for i in range(60)], day=[f"{i % 28 + 1}/1/2024" for i in range(60)]
    )
    arguments = save(tmp_path, table)[:3]
    assert run("select", *arguments).error.endswith("give --categorical 8 or --fixed-features 8")
    assert "give --groups 8, or --drop 8" in run("evaluate", *arguments).error
    for remedy in "--groups", "--categorical":
        result = run("evaluate", *arguments, remedy, 8)
        assert result.err == "" and "Text read as dates, day first: 'day'." in result.out


@pytest.mark.parametrize("form", ["%Y%m%d", "%H:%M"])
def test_predict_refuses_what_is_no_date_where_the_model_has_dates(tmp_path, form):
    table = typed_table().rename(columns={"seen": "last  seen "})
    table.to_parquet(tmp_path / "t.parquet")
    run("fit", tmp_path / "t.parquet", "--fixed-features", "last  seen ", "--model", tmp_path / "m")
    assert run("predict", tmp_path / "t.parquet", "--model", tmp_path / "m").status == 0
    table.to_csv(tmp_path / "new.csv", index=False, date_format=form)
    assert (
        "the model has dates there" in run("predict", tmp_path / "new.csv", "--model", tmp_path / "m").error
    )
