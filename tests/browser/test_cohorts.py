"""From a pair to a lasso to a kept cohort, and from a threshold to the rows that it gets wrong."""

import io
import json

import numpy as np
import pandas as pd
import pytest
import shap
from sklearn.ensemble import RandomForestClassifier

pytestmark = pytest.mark.browser


@pytest.fixture
def case(server):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 3)).round(2), columns=["a", "b", "=c"])
    y = pd.Series(np.where(X.a * X.b + 0.3 * X["=c"] > 0, "yes", "no"), name="outcome")
    model = RandomForestClassifier(10, max_depth=5, random_state=0).fit(X, y)
    return server.create(model, X.join(y), "outcome"), model, X, y


def plot_area(visitor, card):
    area = visitor.card(card).locator(".nsewdrag")
    area.scroll_into_view_if_needed()
    box = area.bounding_box()
    return lambda x, y: (box["x"] + x * box["width"], box["y"] + y * box["height"])


def test_a_lasso_and_a_filter_become_a_kept_cohort(visitor, case):
    project, _, X, _ = case
    page, mouse = visitor.page, visitor.page.mouse
    assert visitor.open("interactions", project=project, feature="a").headline.lower() in (
        "a and b act together",
        "b and a act together",
    )
    at = plot_area(visitor, "interactions.joint")
    mouse.move(*at(0.6, 0.01))
    mouse.down()
    for corner in ((0.99, 0.01), (0.99, 0.99), (0.6, 0.99), (0.6, 0.02)):
        mouse.move(*at(*corner), steps=3)
    mouse.up()
    caught = json.loads(visitor.click("Keep as a cohort").params["cohort"])["rows"]
    assert caught == np.flatnonzero(X.a >= X.a[caught].min()).tolist()

    visitor.select("Column", "b")
    page.get_by_label("At least").fill("0")
    visitor.click("Add filter")
    page.locator(".filter", has_text="b ≥ 0").wait_for()
    visitor.settle()
    page.get_by_label("Name", exact=True).fill("<b>Right</b>")
    visitor.click("Keep this cohort")
    page.wait_for_url(lambda url: "Right" in url)
    assert visitor.settle().headline.startswith("<b>Right</b> has a mean")
    assert f"{(X.b[caught] >= 0).sum()} rows" in visitor.card("cohorts.answer").inner_text()
    assert visitor.click("Importance").params["cohort"] == "<b>Right</b>"


def test_a_threshold_reaches_the_rows_and_groups_reach_the_files(visitor, server, case):
    project, model, X, y = case
    chances = model.predict_proba(X)[:, 1]
    visitor.open("overview", project=project, tab="Performance", **{"try": 30}).click("Use on every page")
    visitor.page.get_by_text("Every page uses this.").wait_for()
    corner = plot_area(visitor.settle(), "overview.confusion")(0.75, 0.25)
    visitor.page.mouse.move(*corner, steps=3)
    visitor.page.wait_for_selector(".pointing")
    visitor.page.mouse.click(*corner)
    visitor.page.wait_for_url("**/row?*")
    assert f"{((chances > 0.3) & (y == 'no')).sum()} rows." in visitor.settle().card("row.rows").inner_text()

    visitor.open("importance", project=project, tab="Groups")
    visitor.card("importance.groups").get_by_label("Name").fill("pair")
    visitor.card("importance.groups").get_by_label("Features").first.click()
    for name in "ab":
        visitor.page.get_by_role("option", name=name, exact=True).click()
    visitor.page.keyboard.press("Escape")
    visitor.click("Make the group").page.get_by_text("1 group of features").wait_for()

    for kind, read in (("csv", pd.read_csv), ("parquet", pd.read_parquet)):
        table = read(io.BytesIO(server.http.get(f"{server.url}/download/shap.{kind}?project={project}").content))
        names = [name.removeprefix("shap:") for name in table if name.startswith("shap:")]
        explanation = shap.Explanation(
            values=table[[f"shap:{name}" for name in names]].to_numpy(),
            base_values=table["base"].to_numpy(),
            data=table.reindex(columns=[f"value:{name}" for name in names]).to_numpy(),
            feature_names=names,
        )
        assert names == ["pair", "=c"]
        np.testing.assert_allclose(explanation.base_values + explanation.values.sum(axis=1), chances, atol=1e-9)
        np.testing.assert_allclose(explanation[:, "=c"].data, X["=c"])
