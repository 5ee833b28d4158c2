"""How far a row's explanation can be relied on."""

from collections.abc import Iterator
from typing import Any

import msgspec

from components.cards import card
from components.parts import finding, link, quiet
from components.view import View
from explainers.methods.lime import LimeSettings
from explainers.methods.row_stability import RowStabilitySettings
from explainers.methods.support import ReliabilitySettings
from explainers.ranking import leaders, shared_leaders
from pages.trust.asking import if_applicable, offer, on_request, varied
from pages.trust.one_row import TAB, prediction_line, reasons_line, support_line

COUNTS = ("none", "one", "two", "three")


@card("row", "How far can I rely on this?", region="side", order=11, media=("table",))
def reliability(view: View) -> Iterator[Any]:
    row = view.row.row
    if found := if_applicable(view, ReliabilitySettings(row)):
        yield support_line(view, found)

    shap = view.ask(msgspec.structs.replace(view.row_shap, groups={}, background=None))
    lime = view.ask(LimeSettings(row, view.output, view.scale))
    by_shap = dict(zip(shap.features, view.pick(shap.values[0]).tolist(), strict=True))
    by_lime = dict(zip(lime.features, lime.weights.tolist(), strict=True))
    shared, wanted = len(shared_leaders(by_lime, by_shap)), len(leaders(by_shap, 3))
    if wanted:
        told = "the same top" if shared == wanted else f"{COUNTS[shared]} of the top"
        told += f" {COUNTS[wanted]} reasons." if wanted > 1 else " reason."
        tone: Any = "good" if shared == wanted else "neutral" if 2 * shared > wanted else "warning"
        yield finding(tone, [link("LIME", "lime", row=row), f" names {told}"])

    refitted = on_request(view, "bootstrap", RowStabilitySettings(row=row, vary="bootstrap", **varied(view)))
    if refitted is None:
        yield finding("neutral", offer(view, "bootstrap", "See whether it survives 8 refits"))
    else:
        yield prediction_line(view.words_on("response"), refitted, "refits on the uploaded rows")
        if len(refitted.top):
            yield reasons_line(refitted, "refits")
    yield quiet(["This explains the model, not what causes the outcome. ", link("Details", "trust", tab=TAB, row=row)])
