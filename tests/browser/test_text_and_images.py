import re

import pytest
from playwright.sync_api import expect
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from components.words import percent
from tests.text_and_images.making import by_label, notes, patch_network, scenes, zipped

pytestmark = pytest.mark.browser
MARKUP = "<img src=x onerror=alert(1)> <b>bedbugs</b> <script>alert(2)</script> &amp; a towel"


def test_a_text_is_shaded_and_edited(server, visitor):
    X, y = notes(120)
    columns = make_column_transformer((TfidfVectorizer(), "note"), remainder="passthrough")
    model = make_pipeline(columns, LogisticRegression(C=10)).fit(X, y)
    X.loc[1, "note"] = MARKUP
    visitor.open("lime", project=server.create(model, X.assign(verdict=y), "verdict"), row=1, output=0).click("Words")
    text, editor = visitor.page.locator(".shaded-text"), visitor.page.get_by_label("Text to explain")
    assert text.text_content() == MARKUP and not text.locator(":not(mark)").count()
    assert "bedbugs" in text.locator("mark.for").all_inner_texts()
    assert "bedbugs" in visitor.card("lime.cohort_words").locator(".ytick").first.text_content()

    editor.fill("A fine view")
    expect(text).to_have_text("A fine view", timeout=60_000)
    editor.press_sequentially(" of the pool")  # the box has kept the caret
    expect(text).to_have_text("A fine view of the pool", timeout=60_000)
    chance = model.predict_proba(X.loc[[1]].assign(note="A fine view of the pool"))[0, 0]
    assert visitor.settle().headline == f"The edited text is predicted fine: {percent(chance)} chance of complaint"
    visitor.click("Undo the edit")
    expect(editor).to_have_value(MARKUP)
    visitor.page.go_back()
    expect(editor).to_have_value("A fine view of the pool")


def test_images_are_uploaded_checked_and_explained(visitor, tmp_path):
    with visitor.open("").page.expect_file_chooser() as chooser:
        visitor.click("Drop a model and a table here")
    chooser.value.set_files([patch_network(tmp_path), zipped(tmp_path, by_label(*scenes(30)))])
    visitor.click("Open")
    expect(visitor.page.get_by_text("30 of 30 images tried")).to_be_visible(timeout=60_000)
    visitor.page.get_by_label("Width").fill("40")
    visitor.click("Use these choices")
    expect(visitor.page.get_by_text("but these choices give 3 × 24 × 40")).to_be_visible(timeout=60_000)
    visitor.page.get_by_label("Width").fill("32")
    visitor.click("Use these choices")
    visitor.page.get_by_label("2 names").fill("blue\nred")
    visitor.click("Use these names").select("Channel order", "Blue, green, red").click("Use these choices")
    expect(visitor.page.get_by_text("0 of 30 images tried get").first).to_contain_text("way, 0 of", timeout=60_000)
    assert visitor.page.locator(".gallery .wrong").count() == 8
    visitor.select("Channel order", "Red, green, blue").click("Use these choices")
    expect(visitor.page.get_by_text("30 of 30 images tried")).to_be_visible(timeout=60_000)

    visitor.click("Row").click("Next ›").click("red/29.png", within="row.images")
    assert visitor.headline.startswith("red/29.png is predicted red")
    visitor.click("See which regions the prediction rests on →").select("Cut by", "Grid").select("Fill", "Black")
    assert (visitor.params["segmentation"], visitor.params["fill"]) == ("grid", "#000000")
    assert re.search(r"raised most by regions 1 \((top )?right\)", visitor.card("lime.image_answer").inner_text())
    assert "of the variation" in visitor.card("lime.image_weights").inner_text()
    assert visitor.click("Effects").headline == "The Effects page needs a table of features"


@pytest.mark.parametrize(("demo", "reason"), [("reviews", "“copper”"), ("lights", "raised most by region")])
def test_a_demo_lands_on_its_own_view_and_reports_it(server, visitor, demo, reason):
    visitor.open("lime", project=server.demo(demo), row=3)
    assert reason in visitor.page.locator("main .head").last.inner_text()
    report = server.http.get(f"{server.url}/api/projects/{visitor.params['project']}/report.html?row=3", timeout=300)
    assert reason in report.text
