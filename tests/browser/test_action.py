"""From a denied applicant to a printed notice, and an anchor that the user edits."""

import io
import json

import pandas as pd
import pytest

from workspace.demos.loans import loans

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def lending(server):
    """A project of its own, since these tests change what it keeps."""
    model, table = loans()
    table = table[:600]
    return server.create(model, table, "decision"), model, table


def press(visitor, card, label):
    visitor.card(card).get_by_role("button", name=label, exact=True).click()
    visitor.page.wait_for_selector("[data-busy]", state="attached")
    return visitor.settle()


def test_from_a_denied_applicant_to_a_printed_notice(visitor, server, lending):
    project, model, table = lending
    denied = model.predict_proba(table)[:, 1]
    row = int(
        table.index[(denied > 0.6) & (denied < 0.8) & (table.gender == "female") & (table["debt ratio"] > 0.45)][0]
    )
    page, own = visitor.page, table[row : row + 1]
    visitor.open("row", project=project, row=row)
    assert "predicted Denied" in visitor.headline
    assert visitor.card("row.changes").inner_text().count("gives Approved") == 2

    visitor.click("Explore in What if →").click("Try it")
    changes = json.loads(visitor.params["edits"])["changes"]
    assert "predicted Approved" in visitor.headline and model.predict(own.assign(**changes)) == ["Approved"]
    for name, value in changes.items():
        assert page.get_by_label(name, exact=True).input_value() == str(value)

    page.get_by_label("credit score", exact=True).fill("990")
    page.wait_for_url("**990**")
    visitor.settle()
    chance = model.predict_proba(own.assign(**changes | {"credit score": 990}))[0, 1]
    assert f"{chance:.1%}" in visitor.headline
    assert "credit score = 990" in visitor.card("what_if.waterfall").inner_text()
    assert "lies beyond anything in the table" in visitor.card("what_if.answer").inner_text()
    page.get_by_label("Next row").click()
    assert visitor.settle().card("what_if.editor").locator(".changed").count() == 0
    page.go_back()
    assert visitor.settle().card("what_if.editor").locator(".changed").count() == len({*changes, "credit score"})
    visitor.click("Reset")
    assert page.get_by_label("credit score", exact=True).input_value() == str(own["credit score"].item())
    assert "edits" not in visitor.params

    visitor.click("Constraints").select("May change: debt ratio", "Frozen")
    answers = press(visitor, "what_if.constraints", "Save").card("what_if.constrained_answers").locator(".answers")
    assert not any(name in answers.first.inner_text() for name in ("debt ratio", "gender"))

    visitor.open("notice", project=project, row=row, tab="Wording")
    page.get_by_label("As a reason: debt ratio").fill("=Debts take <b>{value}</b> of income")
    page.get_by_label("Display name: credit score").fill("bureau score")
    press(visitor, "notice.wording", "Save").open("row", project=project, row=row)
    assert "bureau score" in visitor.card("row.waterfall").inner_text()

    visitor.click("Reasons notice →")
    reasons = visitor.card("notice.letter").locator("ol li").all_inner_texts()
    assert len(reasons) <= 4 and f"=Debts take <b>{own['debt ratio'].item()}</b> of income" in reasons
    assert "Gender: female" in reasons
    assert "gender, is a protected column" in visitor.card("notice.review").inner_text()

    visitor.click("Work out the reasons for every row of the table")
    reply = server.http.get(f"{server.url}/{page.get_by_text('Download CSV').get_attribute('href')}")
    sheet = pd.read_csv(io.BytesIO(reply.content))
    assert sheet.decision.tolist() == model.predict(table).tolist()
    assert sheet["reason 1"][sheet.decision == "Approved"].isna().all()
    assert sheet.filter(like="reason").loc[row].dropna().tolist() == [each.replace("=D", "'=D") for each in reasons]
    assert sheet["to review"].str.contains("occupation can stand in for gender").any()

    page.evaluate("() => { window.print = () => { window.printed = true } }")
    visitor.click("Print")
    assert page.evaluate("window.printed")
    page.emulate_media(media="print")
    printed = page.locator("body").inner_text()
    assert "The decision is Denied" in printed and "What would change it" in printed and "gives Approved" in printed
    assert "reviewer" not in printed and "Whyboard" not in printed
    assert page.pdf().count(b"/Type /Page\n") == 1


def test_an_anchor_is_edited_and_opens_as_a_cohort(visitor, lending):
    project, _, table = lending
    visitor.open("lime", project=project, row=0, tab="Anchors")
    assert "A rule that A1000 meets gives Approved" in visitor.headline
    rule = {"row": 0, "conditions": [{"feature": "income", "op": ">", "value": 0}]}
    visitor.open("lime", project=project, row=0, tab="Anchors", rule=json.dumps(rule))
    visitor.page.get_by_label("income", exact=True).fill("50000")
    press(visitor.select("Add a condition on", "housing"), "lime.rule_editor", "Score it")
    count = ((table.income > 50_000) & (table.housing == table.housing[0])).sum()
    assert (
        visitor.headline.startswith("Your rule")
        and "was not reached" in visitor.card("lime.anchor_answer").inner_text()
    )
    visitor.click(f"Open the {count} matching rows as a cohort →")
    assert f"{count} rows" in visitor.card("row.rows").inner_text()
