"""Every check, with its code, its outcome and its evidence. None of them starts a refit."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from dash import html

from components.cards import card
from components.parts import address, finding, headline, table
from components.view import View
from components.words import capital, counted, listed, percent, scored
from explainers.features import Feature
from explainers.methods.leaks import LeakSettings
from explainers.methods.performance import PerformanceSettings
from explainers.methods.scaffolding import ScaffoldingSettings
from explainers.methods.stability import Stability
from explainers.methods.structure import PipelineSettings
from explainers.methods.support import TIED, CorrelationSettings
from explainers.metrics import METRICS
from explainers.variants import REFITS
from models.errors import Inapplicable, Refusal
from pages.structure import simpler
from pages.trust import made_up, measures, stability
from pages.trust.asking import floor_settings, simpler_settings, stability_settings, unseen
from workspace.jobs.job import Cancelled
from workspace.results import Pending
from workspace.tables.labels import ID, is_index

Status = Literal["concern", "passed", "running", "not run", "not applicable"]
Outcome = tuple[Status, str] | tuple[Status, str, str]  # with its evidence, and perhaps a closer link
ORDER: tuple[Status, ...] = ("concern", "passed", "running", "not run", "not applicable")
FEWEST_ROWS = 30


@dataclass(frozen=True)
class Check:
    code: str
    subject: str
    concern: str  # its title when it fails
    href: str
    run: Callable[[View], Outcome]


@dataclass(frozen=True)
class Finding:
    check: Check
    status: Status
    evidence: str
    href: str = ""

    @property
    def link(self) -> html.A:
        title = self.check.concern if self.status == "concern" else self.check.subject
        return html.A(title, href=self.href or self.check.href, className="link")


def _names(view: View, features: Any, most: int = 4) -> str:
    more = [f"{len(features) - most} more"] * (len(features) > most)
    return listed([view.words.name(name) for name in features[:most]] + more)


def _warned(view: View, code: str) -> list[str]:
    return [each.text for each in view.profile.report.warnings if each.code == code]


def _leak(view: View) -> Outcome:
    if told := _warned(view, "leak"):
        return "concern", told[0]
    result = view.ask(LeakSettings())
    best = f"{view.words.name(result.features[result.skill.argmax()])} alone predicts {percent(result.skill.max(), 0)}"
    if not result.suspects:
        unread = " Free text is not searched." * any(each.kind == "text" for each in view.profile.features)
        most = f": at best, {best} of its variation" if result.skill.any() else ""
        return "passed", f"No feature gives the target away{most}.{unread}"
    verb = "it is" if len(result.suspects) == 1 else f"{_names(view, result.suspects)} are"
    return "concern", f"{capital(best)} of the target's variation. Check that {verb} known before the outcome."


def _weak(view: View) -> Outcome:
    result = view.ask(PerformanceSettings(view.cohort, view.threshold))
    main = result.scores[0]
    own, guess = (scored(main.metric, value) for value in (main.model, main.baseline))
    if not result.weak and main.model <= main.baseline:
        return "not applicable", "These rows all have the same outcome, so no model can beat a guess."
    return "concern" if result.weak else "passed", f"{METRICS[main.metric].title} {own}, against {guess} for a guess."


def looks_like_id(feature: Feature, rows: int) -> bool:
    """Named as an ID and rarely repeating, or never repeating where chance would have made it."""
    present = rows - feature.missing
    if present < FEWEST_ROWS or not (feature.whole or feature.kind == "category"):
        return False
    if ID.search(feature.name) or is_index(feature.name):
        return feature.distinct > present / 2
    crowded = not feature.whole or feature.percentiles[-1] - feature.percentiles[0] < present**2 / 20
    return crowded and feature.distinct == present


def _ids(view: View) -> Outcome:
    profile, dropped = view.profile, view.ask(PipelineSettings()).dropped
    used = [each for each in profile.features if each.name not in dropped]
    found = [each for each in used if each.name == profile.id_column or looks_like_id(each, profile.rows)]
    if not found:
        return "passed", "No feature merely numbers or names the rows."
    counts = f"{view.words.name(found[0].name)} has {found[0].distinct:,} values in {counted(profile.rows, 'row')}"
    others = f"; so it is with {_names(view, [each.name for each in found[1:]])}" if found[1:] else ""
    return "concern", f"The feature {counts}{others}. What the model learnt from an ID will not carry to new rows."


def _unseen(view: View) -> Outcome:
    if told := _warned(view, "unseen"):
        return "concern", told[0] + f" The same goes for {counted(len(told) - 1, 'more column')}." * (len(told) > 1)
    if not any(each.levels for each in view.about.inputs or ()) and not view.profile.report.dummies:
        return "not applicable", "The model lists no levels to compare with."
    return "passed", "The model was trained on every level in the table."


def _made_up(view: View) -> Outcome:
    if (result := view.known(ScaffoldingSettings(view.output))) is None:
        return "not run", "It takes a few seconds, and refits nothing."
    statuses: dict[str, Status] = {"flagged": "concern", "passed": "passed", "inconclusive": "not applicable"}
    return statuses[result.verdict], made_up.evidence(view.words, result)


def _stable(view: View, steady: Callable[[Stability], bool], told: Callable[[Stability], str]) -> Outcome:
    known = {vary: result for vary in REFITS if (result := view.known(stability_settings(view, vary)))}
    if not known:
        if obstacle := view.ask(PipelineSettings()).refits.obstacle:
            return "not applicable", f"The model cannot be refitted: {obstacle}."
        return "not run", "It needs refits, which run only on request."
    vary = min(known, key=lambda vary: steady(known[vary]))
    evidence = f"{told(known[vary])} From {stability.REFITTED[vary]}."
    return "passed" if steady(known[vary]) else "concern", evidence, _trust(stability.TAB, vary=vary)


def _predictions(view: View) -> Outcome:
    words = view.words_on("response")
    return _stable(
        view,
        lambda each: bool(each.predictions and each.predictions.steady),
        lambda each: stability.of_predictions(words, each),
    )


def _explanations(view: View) -> Outcome:
    return _stable(view, lambda each: each.steady, lambda each: stability.of_explanations(view.words, each))


def _correlated(view: View) -> Outcome:
    if len(view.profile.features) < 2:
        return "not applicable", "The model has one feature."
    result = view.ask(CorrelationSettings(view.cohort))
    if not result.ties:
        return "passed", f"No two features have an association of {TIED} or more."
    tie = result.ties[0]
    text = (
        f"Shuffling {view.words.name(tie.feature)}, which goes with {view.words.name(tie.partners[0])} "
        f"({tie.strength:.2f}), leaves {percent(tie.stranded, 0)} of rows with no data nearby."
    )
    return "concern" if result.flagged else "passed", text + f" Also: {_names(view, result.flagged[1:])}." * (
        len(result.flagged) > 1
    )


def _noise(view: View) -> Outcome:
    refitted = None if unseen(view) else view.known(floor_settings(view, refit=True))
    if idle := measures.noisy(refitted or view.ask(floor_settings(view))):
        return "concern", f"The model reacts to {_names(view, idle)}, but scores as well with random values there."
    if refitted or unseen(view):
        return "passed", f"Every feature that has an effect does better than a random column.{measures.narrowed(view)}"
    if view.ask(PipelineSettings()).refits.obstacle:
        return "not applicable", "None was found, but the model may have learnt these rows, and cannot be refitted."
    return "not run", "None was found, but the model may have learnt these rows. A fair test needs one refit."


def _simpler(view: View) -> Outcome:
    if not view.profile.target_columns:
        return "not applicable", "The table has no target."
    result = view.known(simpler_settings(view, refit=True)) or view.known(simpler_settings(view))
    if result and result.comparison in ("impossible", "no target"):
        return "not applicable", result.caveats[0].text if result.caveats else "The model has no target."
    if result is None or result.comparison == "not run" or result.model is None:
        return "not run", "It takes a few seconds." if unseen(view) else "It needs refits, which run only on request."
    best = result.match or max(result.challengers, key=lambda each: (each.score or each.fidelity).value)
    scores = [simpler.shown(result, each.value) for each in (best.score or best.fidelity, result.model)]
    text = f"{capital(simpler.described(view.words, result, best))} scores {scores[0]}, and the model {scores[1]}."
    return "concern" if result.match else "passed", text


def _trust(tab: str, **more: str) -> str:
    return address("trust", tab=tab, **more)


# The gravest first.
CHECKS = (
    Check("target-leak", "Target leak", "Likely target leak", address("importance"), _leak),
    Check("weak-model", "Strength of the model", "The model is weak", address("overview"), _weak),
    Check("id-feature", "IDs as features", "An ID is used as a feature", address("structure"), _ids),
    Check("acts-differently", "Made-up rows", "It acts differently on made-up rows", _trust(made_up.TAB), _made_up),
    Check(
        "unstable-predictions",
        "Stability of predictions",
        "Predictions change on a refit",
        _trust(stability.TAB, vary="bootstrap"),
        _predictions,
    ),
    Check(
        "unstable-explanations",
        "Stability of explanations",
        "Explanations change on a refit",
        _trust(stability.TAB, vary="bootstrap"),
        _explanations,
    ),
    Check("unseen-levels", "Unseen levels", "Levels that the model never saw", address("check"), _unseen),
    Check(
        "correlated-features",
        "Correlated features",
        "Shuffling leaves the data",
        _trust(measures.CORRELATED),
        _correlated,
    ),
    Check(
        "simpler-model", "Simpler models", "Something simpler would do", address("structure", tab=simpler.TAB), _simpler
    ),
    Check("noise-features", "Noise floor", "Features no better than noise", _trust(measures.NOISE), _noise),
)


def findings(view: View) -> tuple[list[Finding], Pending | None]:
    """Ranked, and what is still being waited for. A slow check holds up none of the others."""
    found, waiting = [], None
    for check in CHECKS:
        try:
            found.append(Finding(check, *check.run(view)))
        except Pending as pending:
            waiting = waiting or pending
            found.append(Finding(check, "running", ""))
        except Cancelled:
            found.append(Finding(check, "not run", "It was cancelled."))
        except Refusal as refusal:
            found.append(
                Finding(check, "not applicable" if isinstance(refusal, Inapplicable) else "not run", str(refusal))
            )
    return sorted(found, key=lambda each: ORDER.index(each.status)), waiting


def tally(found: list[Finding], statuses: tuple[Status, ...] = ORDER[1:]) -> str:
    counts = {status: sum(each.status == status for each in found) for status in statuses}
    return ", ".join(f"{count} {status}" for status, count in counts.items() if count)


@card("trust", region="head", order=0, media=("table",))
def answer(view: View) -> Iterator[Any]:
    found, waiting = findings(view)
    if waiting:
        raise waiting
    concerns = sum(each.status == "concern" for each in found)
    yield headline(f"{counted(concerns, 'concern')} found" if concerns else "The checks that have run found no concern")
    yield f"Of the {'other ' * bool(concerns)}checks: {tally(found)}. Each pass rules out just one way to be misled."


@card("trust", "Every check", order=1, media=("table",))
def checks(view: View) -> Iterator[Any]:
    found, waiting = findings(view)
    tones: dict[Status, Any] = {"concern": "warning", "passed": "good"}
    lines = [
        [
            finding(tones.get(each.status, "neutral"), capital(each.status)),
            each.link,
            each.evidence,
            html.Code(each.check.code, className="check-code"),
        ]
        for each in found
    ]
    yield html.Div(table(["Outcome", "Check", "Evidence", "Code"], lines).children, className="table checks")
    if waiting:
        raise waiting
