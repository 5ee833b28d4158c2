"""Which cards a report holds, and the making of one."""

from collections.abc import Iterator, Mapping

from components.cards import CARDS, Card
from components.report.views import capture
from components.view import View
from workspace import keeping
from workspace.callers import OWNER
from workspace.jobs.job import Cancelled
from workspace.keeping import Kept, Report
from workspace.projects import Project
from workspace.results import Workspace

CHOICES = ("output", "cohort", "row", "feature", "scale")  # the URL's parameters that a report follows
# Those cards that do not apply to a project are left out.
SECTIONS = {
    "The answer in brief": "overview.answer overview.scores",
    "From the inputs to the prediction": "structure.answer structure.pipeline",
    "What drives the model": """
        importance.answer importance.shap_sizes importance.permutation importance.side_by_side importance.swarm
        effects.answer effects.curves importance.words_answer importance.top_words""",
    "One prediction": """
        row.answer row.waterfall lime.answer lime.agreement row.reliability
        row.text_answer row.text_words lime.image_answer lime.image_regions""",
    "Stability": "trust.stability_answer trust.stability trust.ranks",
    "Support in the data": "trust.correlated_answer trust.support",
    "Checks": "trust.answer trust.checks",
}


def cards(view: View) -> Iterator[tuple[str, Card]]:
    for section, names in SECTIONS.items():
        yield from ((section, CARDS[name]) for name in names.split() if CARDS[name].applies(view))


def choices(project: Project, params: Mapping[str, str]) -> dict[str, str]:
    return {name: params[name] for name in CHOICES if params.get(name)} | {"project": project.id}


def make(workspace: Workspace, project: Project, params: Mapping[str, str]) -> Report:
    """Compute what is missing, and store the report with the project."""
    view = View(workspace, OWNER, choices(project, params))
    _ = view.row  # a choice that does not exist is refused once, and not in each section
    sections: dict[str, tuple[Kept, ...]] = {}
    contents: dict[str, bytes] = {}
    for section, card in cards(view):
        drawn, kept, files = capture(workspace, card, view.params)
        if isinstance(drawn.stopped, Cancelled):
            raise drawn.stopped
        if drawn.parts or drawn.stopped:
            sections[section] = (*sections.get(section, ()), kept)
            contents |= files
    return keeping.add_report(project, sections, contents)
