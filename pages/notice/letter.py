"""The notice itself, and beside it what its reviewer should know. Only the notice is printed."""

from collections.abc import Iterator
from datetime import date
from typing import Any
from urllib.parse import urlencode

import dash_mantine_components as dmc
from dash import html

from components import controls
from components.cards import action, card
from components.counterfactuals import NO_PROMISE, counterfactual_settings, none_found, sentence
from components.notices import (
    EITHER,
    favourable,
    favourable_options,
    reason_words,
    reasons_of,
    reasons_settings,
    sensitive_features,
)
from components.parts import Tools, finding, headline, link, quiet
from components.view import View
from components.words import counted
from explainers.methods.counterfactual import Counterfactuals
from explainers.methods.reasons import Reasons
from explainers.methods.rows import RowSettings
from models.errors import Refusal
from workspace.recourse import Notice

LONGEST_CLOSING = 4000


def _reasons(view: View) -> Reasons:
    return view.ask(reasons_settings(view, (view.row.row,)))


def _changes(view: View) -> Counterfactuals:
    side = favourable(view)
    if side in ("higher", "lower"):
        return view.ask(counterfactual_settings(view, direction="up" if side == "higher" else "down"))
    return view.ask(counterfactual_settings(view, output=None if side == EITHER or view.about.binary else int(side)))


@card("notice", region="main", order=1)
def letter(view: View) -> Iterator[Any]:
    row, words, result = view.row, view.words_on("response"), _reasons(view)
    yield headline("Notice of decision" if row.decision is not None else "Notice of result")
    yield quiet(f"{row.label} · {date.today():%d %B %Y}".replace("· 0", "· "))
    if row.decision is None:
        yield [f"The {words.quantity} is ", html.Strong(words.amount(float(view.pick(row.prediction)))), "."]
    else:
        yield ["The decision is ", html.Strong(words.choice(row.decision)), "."]
    if result.adverse[0]:
        groups = view.preferences.groups
        found = [html.Li(reason_words(words, name, value, name in groups)) for name, value in reasons_of(result, 0)]
        yield html.H2("The main reasons, most important first" if len(found) > 1 else "The main reason")
        yield html.Ol(found) if found else "Nothing counts against this case more than it does against the average one."
        changes = _changes(view)
        yield html.H2("What would change it")
        ways = [html.Li(sentence(view, changes.goal, answer, plain=True)) for answer in changes.found[:2]]
        yield html.Ul(ways) if ways else "No change was found that would be enough."
        if ways:
            yield quiet(f"All else stays the same in each. {NO_PROMISE}")
    else:
        yield "This is the favourable outcome, so there are no reasons against it to give."
    if closing := view.project.document(Notice).closing:
        yield html.P(closing, className="closing")


@card("notice", "For the reviewer", region="side", order=2)
def review(view: View) -> Iterator[Any]:
    result, words = _reasons(view), view.words_on("response")
    if not result.adverse[0]:
        yield finding("neutral", "The decision is the favourable one. Step to another row, or change that below.")
        return
    names, sensitive, changes = [name for name, _ in reasons_of(result, 0)], sensitive_features(view), _changes(view)
    suggested = dict.fromkeys(name for answer in changes.found[:2] for name in answer.changes)
    warnings = [
        f"Reason {k + 1}, {words.name(name)}, {sensitive[name]}." for k, name in enumerate(names) if name in sensitive
    ]
    warnings += [
        f"It suggests changing {words.name(name)}, which {sensitive[name]}." for name in suggested if name in sensitive
    ]
    yield from (finding("warning", text) for text in warnings)
    if favourable(view) == EITHER:
        yield finding("neutral", "No outcome is set as the favourable one, so these are the reasons for the decision.")
    if not sensitive:
        yield finding("neutral", ["No column is marked as protected. ", link("Mark one", "cohorts", tab="Protected")])
    elif not warnings:
        yield finding("good", "No reason is a protected column, or was found to stand in for one.")
    for k in result.unsure[0].nonzero()[0].tolist():
        swap = f"swap reasons {k + 1} and {k + 2}" if k + 1 < len(names) else f"replace or remove reason {k + 1}"
        yield finding("warning", f"Sampling error could {swap}.")
    if names and not result.unsure.any():
        yield finding("good", "The order of the reasons is clear of sampling error.")
    if any(answer.far for answer in changes.found[:2]):
        yield finding("warning", "A suggested change leads to values with no data nearby.")
    if not changes.found:
        yield finding("neutral", none_found(view, changes))
    yield quiet(
        "Reasons are the largest Shapley values against this row, compared with "
        f"{counted(len(result.background), 'row')}. These remarks are not printed."
    )
    yield Tools([html.Button("Print", className="print", **{"data-print": "notice"}), link("Back to the row", "row")])


@action
def save_notice(view: View, fields: dict[str, Any]) -> None:
    notice = Notice(favourable=str(fields.get("favourable") or ""), closing=str(fields.get("closing") or "").strip())
    if len(notice.closing) > LONGEST_CLOSING:
        raise Refusal(f"The closing paragraph is limited to {LONGEST_CLOSING:,} characters.")
    view.project.update(Notice, lambda old: notice)


@card("notice", "For every notice", region="side", order=3, audience="owner")
def options(view: View) -> Iterator[Any]:
    side = dmc.Select(
        id=controls.field(view, "favourable"),
        label="The favourable outcome",
        data=controls.choices(favourable_options(view)),
        value=favourable(view),
        allowDeselect=False,
    )
    closing = dmc.Textarea(
        id=controls.field(view, "closing"),
        label="Closing paragraph",
        value=view.project.document(Notice).closing,
        placeholder="Whom to contact, and the reader's rights",
        autosize=True,
        minRows=2,
        w="100%",
    )
    yield Tools([side, closing, controls.button(view, "Save", save_notice)])


@card("notice", "Reasons for the whole cohort", region="side", order=4)
def export(view: View) -> Iterator[Any]:
    view.one_row = False
    view.ask(RowSettings(cohort=view.cohort))  # which refuses an empty cohort
    rows = "every row of the " + ("table" if view.cohort is None else "cohort")
    if not view.get("export"):
        yield [link(f"Work out the reasons for {rows}", export=1)]
        return
    result = view.ask(reasons_settings(view, view.cohort))
    sensitive_features(view)  # so that the download is ready at once
    params = {name: view.get(name) for name in ("project", "cohort", "output") if view.get(name)}
    yield f"{counted(len(result.rows), 'row')}, {int(result.adverse.sum()):,} of them with reasons to give."
    yield Tools([html.A("Download CSV", href=f"download/reasons.csv?{urlencode(params)}")])
