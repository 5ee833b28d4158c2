"""From a finding to its evidence, from an offer to its refits, and down a tree."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def project(server):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 3)).round(2), columns=["length", "width", "age"])
    X["width"] = (X.length + 0.2 * X.width).round(2)
    y = (X.length + X.age).rename("price")
    model = make_pipeline(StandardScaler(), RandomForestRegressor(5, max_depth=6, random_state=0)).fit(X, y)
    return server.create(model, X.join(y), "price")


def test_a_finding_leads_to_its_evidence_and_refits_wait_to_be_asked(visitor, project):
    visitor.open("overview", project=project).click("Shuffling leaves the data", "overview.findings")
    assert visitor.headline.endswith("asks the model about rows with no data nearby")
    stability = visitor.click("Trust", "frame.page").page.locator("tr", has_text="unstable-predictions")
    assert "Not run" in stability.inner_text()
    assert visitor.click("Stability of predictions").headline.startswith("Would refits on bootstrap samples")
    assert "hold across refits" in visitor.click("Refit up to 8 copies →").headline
    visitor.open("trust", project=project)
    assert "Passed" in stability.inner_text()
    assert not visitor.problems


def test_a_tree_opens_branch_by_branch_and_marks_the_rows_path(visitor, project):
    tree = visitor.open("structure", project=project, row=5).card("structure.trees")
    assert "StandardScaler" in visitor.card("structure.pipeline").inner_text()
    assert "leaf" in tree.locator("tr.taken").last.inner_text()
    closed = tree.locator("tr.end", has=visitor.page.locator("a")).first
    count = closed.locator("td").nth(1).inner_text()
    closed.locator("a").click()
    visitor.settle()
    assert tree.locator("tbody tr td").nth(1).inner_text() == count
    assert not visitor.problems
