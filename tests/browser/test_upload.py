"""From dropped files to an open project, with the corrections that the check screen offers."""

import base64
import pickle
import sys
import types

import joblib
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

pytestmark = pytest.mark.browser
expect.set_options(timeout=90_000)

DROP = """(files) => {
  const dataTransfer = new DataTransfer();
  for (const [name, content] of files) {
    dataTransfer.items.add(new File([Uint8Array.from(atob(content), (c) => c.charCodeAt(0))], name));
  }
  document.querySelector("main").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""

rng = np.random.default_rng(0)
SOURCE = pd.DataFrame({"age": rng.normal(45, 9, 90).round(), "city": rng.choice(["Bern", "Oslo", "Rome"], 90)})
X = pd.get_dummies(SOURCE)
LEFT = (SOURCE.age + rng.normal(0, 4, 90) > 45) * 1
TABLE = SOURCE.assign(left=np.where(LEFT, "Yes", "No"), id=[f"<b>{k}</b>" for k in range(90)])


def drop(visitor, *paths):
    visitor.page.evaluate(DROP, [(path.name, base64.b64encode(path.read_bytes()).decode()) for path in paths])
    expect(visitor.page.locator(".staged")).to_contain_text(paths[-1].name)


def shows(visitor, text):
    expect(visitor.page.locator("main")).to_contain_text(text)
    visitor.settle()


def test_a_table_is_mended_and_corrected_on_the_check_screen(visitor, server, tmp_path):
    model, page = LogisticRegression().fit(X, LEFT), visitor.page
    joblib.dump(model, tmp_path / "leavers.bin")
    TABLE.assign(age=TABLE.age.mask(TABLE.index == 50)).rename(columns={"age": "ages"}).to_csv(
        tmp_path / "export", sep=";", index=False
    )

    visitor.open("")
    drop(visitor, tmp_path / "export")
    expect(page.locator(".staged")).to_contain_text("Now add the model.")
    drop(visitor, tmp_path / "leavers.bin")
    visitor.click("Open")
    shows(visitor, "the table lacks 1 of them: “age”")
    expect(page.get_by_label("Column for age").first).to_have_value("ages")
    visitor.click("Use these matches")
    shows(visitor, "“ages” is missing in row 52 of the file")
    visitor.click("Leave out 1 row")
    shows(visitor, "A classifier that predicts left (No or Yes) from 2 features, on 89 rows.")
    shows(visitor, f"({model.predict_proba(X)[0].max():.1%})")
    shows(visitor, "<b>0</b>")

    visitor.click("Keep apart")
    shows(visitor, "from 4 features")
    visitor.select("Class of Yes", "0")
    shows(visitor, "The classes may be matched the wrong way round")
    page.get_by_role("button", name="No", exact=True).click()
    expect(page.get_by_role("button", name="No", exact=True)).to_have_attribute("aria-pressed", "true")
    manifest = server.projects.get(visitor.params["project"]).manifest
    assert (manifest.reading.classes, manifest.trained_on_rows) == ({"No": 1, "Yes": 0}, False)
    page.locator(".mantine-InputClearButton-root").first.click()
    shows(visitor, "Without true outcomes")


def test_a_missing_script_is_added_then_the_project_is_renamed_and_deleted(visitor, server, tmp_path, monkeypatch):
    page, script = visitor.page, "def halved(frame):\n    return frame / 2\n"
    monkeypatch.setitem(sys.modules, "preparing", module := types.ModuleType("preparing"))
    exec(script, vars(module))
    model = make_pipeline(FunctionTransformer(module.halved), LogisticRegression()).fit(X, LEFT)
    (tmp_path / "halving.pkl").write_bytes(pickle.dumps(model))
    (tmp_path / "preparing.py").write_text(script)
    X.to_parquet(tmp_path / "rows.dat")

    visitor.open("")
    with page.expect_file_chooser() as chooser:
        visitor.click("Drop a model and a table here")
    chooser.value.set_files([tmp_path / "halving.pkl", tmp_path / "rows.dat"])
    page.get_by_label("Role of rows.dat").select_option("model")
    expect(page.get_by_role("button", name="Open", exact=True)).to_be_disabled()
    page.get_by_label("Role of rows.dat").select_option("data")
    visitor.click("Open")
    shows(visitor, "The model needs halved (from preparing)")
    drop(visitor, tmp_path / "preparing.py")
    visitor.click("Add to the project")
    shows(visitor, "halving is ready to explain")
    id = visitor.params["project"]
    np.testing.assert_allclose(server.run(id, "predict")["values"], model.predict_proba(X))

    visitor.click("All projects")
    page.locator(f'a[href*="rename={id}"]').click()
    page.get_by_label("Project name").fill("<i>Halves</i>")
    page.keyboard.press("Enter")
    shows(visitor, "<i>Halves</i>")
    page.locator(f'a[href*="delete={id}"]').click()
    shows(visitor, "This cannot be undone")
    assert server.projects.get(id).manifest.name == "<i>Halves</i>"
    visitor.click("Delete for good")
    expect(page.locator("main")).not_to_contain_text("Halves")
    assert not (server.home / "projects" / id).exists()


def test_a_demo_opens_in_one_click(visitor, server):
    visitor.open("").page.locator(".demo", has_text="Wine cultivars").click()
    visitor.page.wait_for_url("**/overview?*")
    assert visitor.settle().params["project"] == server.demo("wine")
