"""Keep a card as it is now, and draw it again from what was kept."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, cast

from components.cards import CARDS, PAGES, Card, Drawn, draw
from components.cohorts import described
from components.view import View
from models.errors import Refusal
from workspace import keeping
from workspace.callers import OWNER
from workspace.keeping import Kept, Pin
from workspace.projects import Project
from workspace.replay import Recorder, Replayer
from workspace.results import Workspace

LONGEST_NOTE = 2000
DOUBTS = {
    "differs": "These numbers could not be reproduced from the model and the table.",
    "unverified": "Unverified: these numbers were imported, and have not been computed again here.",
}


def capture(workspace: Workspace, card: Card, params: Mapping[str, str]) -> tuple[Drawn, Kept, dict[str, bytes]]:
    recorder = Recorder(workspace)
    view = _view(recorder, card, params)
    drawn = draw(card, view)
    read = {name: value for name, value in params.items() if name in view.reads | {"project"}}
    return drawn, *recorder.kept(card.name, read)


def pin(workspace: Workspace, project: Project, name: str, params: Mapping[str, str], note: str) -> Pin:
    card = CARDS.get(name)
    if card is None or not card.pinnable:
        raise Refusal(f"There is no chart {name!r} that can be pinned.")
    checked_note(note)
    drawn, kept, contents = capture(workspace, card, {**params, "project": project.id})
    if drawn.stopped or not drawn.parts:
        raise drawn.stopped or Refusal("This card shows nothing for this project.")
    return keeping.add_pin(project, kept, contents, note.strip())


def checked_note(note: str) -> str:
    if len(note) > LONGEST_NOTE:
        raise Refusal(f"That text has {len(note):,} characters, and the limit is {LONGEST_NOTE:,}.")
    return note.strip()


@dataclass
class Shown:
    title: str
    subject: str  # the row or feature that it is about
    scope: str  # its cohort and threshold
    drawn: Drawn
    doubt: str


def title_of(kept: Kept) -> str:
    card = CARDS.get(kept.card)
    return (card.title or PAGES[card.page or ""].title) if card else "A view of another version"


def doubt_about(*views: Kept) -> str:
    states = {result.state for view in views for result in view.results if result.file}
    return next((text for state, text in DOUBTS.items() if state in states), "")


def replay(workspace: Workspace, project: Project, kept: Kept) -> Shown:
    card = CARDS.get(kept.card)
    if card is None or not card.pinnable:
        return Shown(title_of(kept), "", "", Drawn(stopped=Refusal("This version of Whyboard cannot draw it.")), "")
    view = _view(Replayer(workspace, project, kept), card, kept.params)
    drawn = draw(card, view)
    return Shown(card.title, *_context(view), drawn, doubt_about(kept))


def _view(stand_in: Any, card: Card, params: Mapping[str, str]) -> View:
    return View(cast(Workspace, stand_in), OWNER, dict(params), card=card.name, one_row=card.one_row)


def _context(view: View) -> tuple[str, str]:
    """On a page, the header says this."""
    subject, scope, used = [], [], vars(view)
    with suppress(Refusal):
        if "row" in used:
            subject.append(view.row.label)
        if "feature" in used:
            subject.append(view.words_on("response").name(view.feature))
        if view.cohort:
            named = view.get("cohort") in view.preferences.cohorts
            scope.append(f"Cohort: {view.get('cohort') if named else described(view, view.cohort)}")
        if "profile" in used and view.threshold is not None:
            scope.append(f"Threshold {view.threshold:g}")
    return " · ".join(subject), " · ".join(scope)
