import io

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from tests.browser.visiting import Visitor

pytestmark = pytest.mark.browser


def click_on(visitor, element):
    """Plotly covers its marks with a layer of its own, so this goes by position."""
    element.scroll_into_view_if_needed()
    box = element.bounding_box()
    visitor.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=3)
    visitor.page.wait_for_selector(".pointing")
    visitor.page.mouse.down()
    visitor.page.mouse.up()
    return visitor.settle()


def test_choices_follow_links_and_survive_reload_and_back(visitor, server):
    project = server.demo("loans")
    visitor.open("overview", project=project)
    assert "AUC" in visitor.headline
    assert "token" not in visitor.params

    click_on(visitor, visitor.card("overview.drivers").locator(".bars .point").nth(1))
    assert visitor.params == {"project": project, "feature": "credit score"}
    assert visitor.headline == "The chance of Denied falls with credit score"
    visitor.select("Output", "Approved")
    assert visitor.headline == "The chance of Approved rises with credit score"

    visitor.click("Row").click("A1003", within="row.rows")
    chance = server.run(project, "predict", rows=[3])["values"][0][0]
    assert visitor.headline.startswith("A1003") and f"{chance:.1%}" in visitor.headline
    with visitor.page.expect_download() as download:
        visitor.card("row.waterfall").get_by_text("Download").click()
    numbers = pd.read_csv(io.BytesIO(download.value.path().read_bytes()))
    assert numbers["shapley value"].sum() + server.run(project, "shap", rows=[3])["base"][0] == pytest.approx(chance)

    visitor.click("LIME and anchors").page.reload()
    assert "A1003" in visitor.settle().headline
    assert visitor.params == {"project": project, "feature": "credit score", "output": "0", "row": "3"}
    visitor.page.go_back()
    assert f"{chance:.1%}" in visitor.settle().headline
    visitor.page.go_back()
    assert visitor.settle().headline.startswith("A1000")

    for link in visitor.page.locator("nav > a").all():
        link.click()
        assert visitor.settle().headline
        assert visitor.page.locator(".refused").count() == 0


def test_two_people_keep_their_own_choices(visitor, browser, server):
    other = Visitor(browser, server.url)
    visitor.open("row", project=server.demo("loans"), row=5)
    other.open("row", project=server.demo("wine"), row=9)
    for person in (visitor, other):
        person.page.get_by_label("Next row").click()
    assert visitor.settle().headline.startswith("A1006")
    assert other.settle().headline.startswith("Row 10 is predicted Cultivar")
    assert other.problems == []
    other.context.close()


def test_a_page_seen_before_asks_once_for_each_card(visitor, server):
    visitor.open("importance", project=server.demo("wine")).click("Effects")
    requests = []
    visitor.page.on("request", lambda request: requests.append(request.post_data_json))
    visitor.page.go_back()
    visitor.settle()
    cards = [request["outputs"][0]["id"]["card"] for request in requests if request]
    assert "importance.permutation" in cards
    assert len(cards) == len(set(cards))


def test_markup_in_a_table_stays_text(visitor, server):
    name, level = "<b>a.b</b>", "<img src=x onerror=alert(1)>"
    X = pd.DataFrame({name: [level, "<a href='//x'>y</a>"] * 20, "n": np.arange(40)})
    encoder = make_column_transformer((OneHotEncoder(), [name]), remainder="passthrough")
    model = make_pipeline(encoder, LogisticRegression()).fit(X, ["<i>yes</i>", "<i>no</i>"] * 20)
    project = server.create(model, X)
    for page in ("row", "effects"):
        visitor.open(page, project=project)
        assert "<i>yes</i>" in visitor.headline
        assert "<img src=x" in visitor.page.locator(".ytick", has_text="img").first.text_content()
        assert visitor.page.locator("main img, main i, svg a").count() == 0


def test_long_work_shows_progress_and_can_be_cancelled(visitor, server):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(20_000, 30))).add_prefix("x")
    project = server.create(KNeighborsRegressor().fit(X, X.x0), X.head(500))
    visitor.open("", project=project).page.goto(f"{server.url}/effects?project={project}&feature=x0")
    curves = visitor.card("effects.curves")
    curves.get_by_role("progressbar").wait_for()
    curves.get_by_text("Cancel", exact=True).click()
    curves.get_by_text("Start again").wait_for()
    assert curves.locator("figure").count() == 0
    visitor.page.goto("about:blank")
    server.http.delete(f"{server.url}/api/projects/{project}")
