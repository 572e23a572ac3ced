import re
from io import StringIO

import numpy as np
import pandas as pd
import pytest
from command_line import run
from test_relevance_and_reports import NASTY, Page

import nbfast


def write(path, seed, n_rows=240):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(n_rows, 3)).round(3), columns=["=dose", NASTY, "noise"])
    table["site"], table["visitor"] = random.choice(["=a", "b"], n_rows), np.arange(n_rows) % (n_rows // 2)
    table["level"] = 3 * table["=dose"] + table[NASTY] + 2 * (table.site == "b") + random.normal(size=n_rows)
    table["state"] = np.where(table.level > 1, "<ill>", "well")
    table.to_csv(path, index=False)
    return table


@pytest.fixture(params=["state", "level"])
def job(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("old.csv", 0)
    flags = "--drop", {"state": "level", "level": "state"}[request.param], "--groups", "visitor"
    fitted = run("fit", "old.csv", "--target", request.param, "--model", "m", "--report", "fit.html", *flags)
    kind = nbfast.NeighborhoodModel if request.param == "state" else nbfast.NeighborhoodRegressor
    return request.param, fitted, kind.load("m"), write("new.csv", 1, 100)


def test_fit_shows_importances_in_place_of_gains(job, tmp_path):
    _, fitted, model, _ = job
    first = re.search(r"column +name +importance\n +1 +=dose +(\S+)", fitted.out)
    assert float(first[1]) == pytest.approx(model.feature_importances_[0], rel=0.01)
    page = Page(tmp_path / "fit.html")
    assert "gain" not in page.texts and "importance" in page.texts and len(page.sources) == 4


def test_predict_writes_the_main_reasons(job):
    target, _, model, new = job
    written = pd.read_csv(StringIO(run("predict", "new.csv", "--model", "m", "--explain").out))
    found = model.explain(new)
    columns, amounts = found.main_reasons()
    assert written.reason_1.str.lstrip("'").tolist() == [found.feature_names[j] for j in columns[:, 0]]
    np.testing.assert_allclose(written.filter(like="contribution"), amounts, rtol=0.01)
    assert (abs(amounts[:, 0]) >= abs(amounts[:, 1])).all()
    assert "'=dose" in set(written.reason_1) and "'=a" in set(written.filter(like="value_").stack())
    assert target == "level" or (amounts.sum(axis=1) > 0).mean() > 0.9  # they speak for the predicted class


def test_predict_scores_labelled_rows_with_intervals_and_a_report(job, tmp_path):
    target, _, model, new = job
    done = run("predict", "new.csv", "--model", "m", "--output", "out.csv", "--report", "new.html")
    name = "accuracy" if target == "state" else "R²"
    value, low, high = map(float, re.search(rf"{name} +(\S+) +(\S+) to (\S+)", done.err).groups())
    assert low < value == round(model.score(new, new[target]), 3) < high
    assert "on 100 rows in 50 groups" in done.err
    assert ("calibration slope" if target == "state" else "inside the 90% interval") in done.err
    page = Page(tmp_path / "new.html")
    assert len(page.sources) == 2 and "script" not in page.tags and f"{value:.3f}" in page.texts
    assert "in 2 groups" in run("predict", "new.csv", "--model", "m", "--groups", "site").err


def test_a_report_needs_labels_and_leaves_no_file_without(job, tmp_path):
    target, _, _, new = job
    for table, cause in (
        (new.drop(columns=target), "needs the target"),
        (new.assign(**{target: None}), "Not scored"),
    ):
        table.to_csv("bare.csv", index=False)
        assert (
            cause
            in run("predict", "bare.csv", "--model", "m", "--output", "o.csv", "--report", "r.html").error
        )
    assert not list(tmp_path.glob("[or].*"))


@pytest.mark.parametrize("n_rows", [1, 3])
def test_a_few_rows_of_one_kind_are_scored_as_far_as_they_can_be(job, n_rows):
    new = job[3]
    new[new.state == "well"][:n_rows].to_csv("few.csv", index=False)
    done = run("predict", "few.csv", "--model", "m", "--report", "few.html")
    assert done.status == 0 and "AUC" not in done.err and "nan" not in done.err and "warning" not in done.err


def test_a_far_off_target_is_not_scored_in_silence(job):
    target, _, _, new = job
    new.assign(level=new.level.mask(new.index < 6, -999)).to_csv("coded.csv", index=False)
    assert run("predict", "coded.csv", "--model", "m").status == (target == "level")
    assert run("predict", "coded.csv", "--model", "m", "--missing=-999").status == 0


def test_predict_can_leave_out_the_rows_that_lack_a_target(job):
    target, _, _, new = job
    new.assign(**{target: new[target].mask(new.index < 30)}).to_csv("some.csv", index=False)
    done = run("predict", "some.csv", "--model", "m", "--skip-unlabelled", "--keep", "visitor")
    assert pd.read_csv(StringIO(done.out)).visitor.tolist() == new.visitor[30:].tolist()


def test_the_scores_say_whether_they_are_of_a_forecast(tmp_path):
    walks = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 3)).cumsum(axis=0), columns=list("abc"))
    walks.eval("y = a + c / 9").to_csv(tmp_path / "t.csv", index=False)
    table = tmp_path / "t.csv", "--target", "y"
    hint = "To score a forecast, give --order; if the rows are independent, give --no-order."
    assert hint in run("evaluate", *table).out
    assert "for later rows" in run("fit", *table, "--model", tmp_path / "m", "--order").out
    plain = run("evaluate", *table, "--no-order")
    assert plain.status == 0 and "These scores are" not in plain.out
