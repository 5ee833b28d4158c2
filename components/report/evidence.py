"""The report's own sections: the question, what the evidence does not establish, and the record."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, cast

import msgspec
from dash import html

from components.parts import details, finding, quiet, table
from components.words import counted, listed, shortened
from explainers.methods.profile import Profile
from explainers.registry import Result
from models.errors import Refusal
from workspace.audit import background_of
from workspace.keeping import Report, Stored
from workspace.preferences import Preferences
from workspace.projects import Project
from workspace.replay import key_of, read


class Evidence:
    """A report's stored results, each once."""

    def __init__(self, project: Project, report: Report) -> None:
        self.report, self.views = report, report.views
        self.results: list[tuple[Stored, Result]] = []
        distinct = {
            (key_of("", each.method, each.settings), each.file): each for view in self.views for each in view.results
        }
        for stored in distinct.values():
            with suppress(Refusal):  # its card says why
                self.results.append((stored, read(project, stored)))
        self.sources = [source for view in self.views for source in view.sources.values()]
        # Pins may be older, or of another project too. The sections are of the project as it was reported.
        own = [(view, each) for views in report.sections.values() for view in views for each in view.results]
        profiles = [(view, each) for view, each in own if each.method == "profile" and each.source in view.sources]
        if not profiles:
            raise Refusal("This report is damaged. Make a new one.")
        self.first, stored = profiles[0]
        self.profile, self.manifest = cast(Profile, read(project, stored)), self.first.sources[stored.source].manifest

    def question(self) -> Iterator[Any]:
        about, manifest, profile = self.profile.about, self.manifest, self.profile
        asked = f" of “{listed(profile.target_columns)}”" if profile.target_columns else ""
        usual = f"What drives this model’s predictions{asked}, and how far can that account be relied on?"
        yield html.P(self.report.question or usual, className="question")
        task = f"chooses among {listed(profile.choices)}" if about.task == "classification" else "predicts a number"
        task = f"chooses among {len(profile.choices)} classes" if about.classes[6:] else task
        yield html.P(
            f"The model ({about.estimator}, from {listed([file.name for file in manifest.models])}) {task}. "
            f"It is examined on {counted(profile.rows, 'row')} of {manifest.data.name}, "
            f"with {counted(len(profile.features), 'feature')}. {manifest.note}"
        )

    def limits(self) -> Iterator[Any]:
        methods, trained = {stored.method for stored, _ in self.results}, self.manifest.trained_on_rows
        limits = [
            "What causes the outcome. All of this describes the model: changing a feature in life need not do what "
            "changing it in the model does.",
            f"How the model behaves on rows unlike these {self.profile.rows:,}, such as later ones.",
        ]
        if not self.profile.target_columns:
            limits.append("Whether the predictions are right. The table holds no true outcomes.")
        elif trained is not False:
            cause = "The model was trained on these rows" if trained else "It may have been trained on these rows"
            limits.append(f"How accurate the model is on new rows. {cause}, which flatters every score.")
        if "shap" in methods:
            limits.append("Reasons against another baseline. Shapley values compare a row with the background rows.")
        if any(getattr(result, "stderr", None) is not None for _, result in self.results):
            limits.append("The order of reasons that lie within their errors. Some Shapley values are sampled.")
        if not any(stored.method == "stability" and getattr(result, "trained", 0) for stored, result in self.results):
            limits.append(
                "Whether the model would give the same reasons if it were trained again. It was not refitted."
            )
        limits.append("That the model is fair. That takes a judgement of how it is used, which no measure here makes.")
        yield html.Ul([html.Li(text) for text in limits])
        warnings = [each.text for each in self.profile.report.warnings]
        warnings += [caveat.text for _, result in self.results for caveat in result.caveats]
        if warnings:
            yield html.H3("Found while computing it")
            yield from (finding("warning", text) for text in dict.fromkeys(warnings))

    def record(self) -> Iterator[Any]:
        manifests = [source.manifest for source in self.sources]
        files = dict.fromkeys((file.name, file.sha256) for each in manifests for file in (*each.models, each.data))
        yield table(["File", "SHA-256"], [(name, html.Code(digest)) for name, digest in files])
        runtimes = dict.fromkeys(_versions(manifest.libraries) for manifest in manifests)
        environments = dict.fromkeys(_versions(view.environment) for view in self.views)
        yield quiet(f"The model ran under {'; '.join(runtimes)}. The methods ran under {'; '.join(environments)}.")
        yield quiet(self._threshold())
        lines = [(stored.method, in_short(stored.settings), _background(result)) for stored, result in self.results]
        yield html.H3(f"The {counted(len(lines), 'result')} behind this report, as stored with the project")
        yield html.Div(table(["Method", "Settings", "Background"], lines), className="results")

    def _threshold(self) -> str:
        if not self.profile.about.binary:
            return ""
        documents = {name: document for source in self.sources for name, document in source.documents.items()}
        chosen = msgspec.convert(documents.get(Preferences.__name__, {}), Preferences).threshold
        return "Decisions are the model’s own." if chosen is None else f"Decisions use the threshold {chosen:g}."


def _versions(libraries: dict[str, str]) -> str:
    return ", ".join(f"{name} {release}" for name, release in libraries.items())


def in_short(settings: dict[str, Any]) -> html.Code:
    """Without empty settings, and with long lists counted."""

    def told(value: Any) -> str:
        return (
            counted(len(value), "value")
            if isinstance(value, list) and value[8:]
            else msgspec.json.encode(value).decode()
        )

    said = (f"{name}: {told(value)}" for name, value in settings.items() if value not in (None, [], {}))
    return html.Code(shortened(", ".join(said), 400))


def _background(result: Result) -> Any:
    rows = background_of(result)
    return None if rows is None else details(counted(len(rows), "row"), html.Code(" ".join(map(str, rows))))
