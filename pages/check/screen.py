"""One card for the whole screen, since every part waits for the same job and must tell of the same outcome."""

from collections.abc import Iterator
from typing import Any

from components.cards import card
from components.parts import headline, link, quiet
from components.view import View
from models.errors import Inapplicable, Refusal
from pages.check.findings import findings
from pages.check.form import Form
from pages.check.mending import mending
from workspace.jobs.job import Cancelled
from workspace.results import Pending


@card("check", region="head")
def screen(view: View) -> Iterator[Any]:
    if not view.caller.owner:
        raise Inapplicable("Only the owner can see and change how this project is read.")
    try:
        form = Form(view)
    except Refusal:
        yield [link("See the projects", "")]
        raise
    try:
        profile = view.profile
    except (Pending, Cancelled):
        yield headline(f"Opening {form.manifest.name}")
        yield quiet("A model from other library versions takes longer the first time, while those are installed.")
        raise
    except Refusal as refusal:
        yield from mending(form, refusal)
    else:
        yield from findings(form, profile)
        if profile.medium == "table":
            view.prefetch(view.table_shap)
    yield form.applier()
