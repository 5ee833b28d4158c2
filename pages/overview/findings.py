"""The concerns that were found, and the way from a question to its page."""

from collections.abc import Iterator
from typing import Any

from dash import html

from components.cards import PAGES, card, cards_on
from components.parts import details, finding, joined, link, quiet
from components.view import View
from components.words import capital
from pages.trust import checks

QUESTIONS = {
    "importance": "Which features does it rely on?",
    "effects": "What does one feature do?",
    "interactions": "Which features act together?",
    "cohorts": "Does it treat groups differently?",
    "row": "Why did this row get its result?",
    "what-if": "What would change that result?",
    "structure": "What is it, and would less do?",
    "trust": "Could these charts mislead me?",
}


@card("overview", "Findings", region="side", order=10, media=("table",))
def findings(view: View) -> Iterator[Any]:
    found, waiting = checks.findings(view)
    concerns = [each for each in found if each.status == "concern"]
    for each in concerns:
        evidence = html.Div([each.evidence, " ", html.Code(each.check.code, className="check-code")])
        yield html.Div([finding("warning", each.link), evidence], className="concern")
    if waiting:
        raise waiting
    if not concerns:
        yield finding("good", "The checks that have run found no concern.")
    groups = {status: [each.link for each in found if each.status == status] for status in checks.ORDER[1:]}
    lists = [quiet([f"{capital(status)}: ", *joined(links), "."]) for status, links in groups.items() if links]
    yield details(capital(checks.tally(found)), *lists, quiet(link("All checks, with their evidence →", "trust")))


@card("overview", "Where to look", region="side", order=15, media=("table", "text"))
def guide(view: View) -> Iterator[Any]:
    open_pages = [page for page in QUESTIONS if any(each.applies(view) for each in cards_on(page))]
    yield html.Div(
        [html.P([f"{QUESTIONS[page]} ", link(PAGES[page].title, page)]) for page in open_pages], className="guide"
    )
    yield quiet("No page gives a causal effect. Each describes the model, not what a change would do in the world.")
