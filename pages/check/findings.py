"""The check screen of a project that opened."""

from collections.abc import Iterator
from typing import Any

from dash import html

from components.parts import address, details, finding, headline, quiet, table
from components.words import capital, counted, listed, number, percent, shortened
from explainers.methods.profile import Profile
from explainers.table_report import Concern, Dummies, Example
from models.description import About
from pages.check import corrections, images
from pages.check.form import Form, box, tools

MOST_MATCHES, MOST_WARNINGS = 300, 4
HOW = {
    "name": "Same name",
    "similar name": "Similar name",
    "position": "By position",
    "chosen": "Your choice",
    "dummy": "Dummy made from it",
    "unused": "The model never reads it",
}


def _mild(concern: Concern) -> bool:
    return concern.code == "unseen"


def findings(form: Form, profile: Profile) -> Iterator[Any]:
    report = profile.report
    verdict = (
        f"opens, with {counted(len(report.warnings), 'thing')} to check" if report.warnings else "is ready to explain"
    )
    pictured = profile.medium == "images"
    inputs = "pixels" if pictured else counted(len(profile.features), "feature")
    summary = f"{_kind(profile)} from {inputs}, on {counted(profile.rows, 'image' if pictured else 'row')}."
    onward = html.A("Explain this model →", href=address("overview"), className="link onward")
    yield html.Div(
        [html.Div([headline(f"{form.manifest.name} {verdict}"), html.P(summary)]), onward], className="verdict"
    )
    if report.warnings:
        lines = [finding("warning", each.text) for each in sorted(report.warnings, key=_mild)]
        rest = [details(f"{len(lines) - MOST_WARNINGS} more", *lines[MOST_WARNINGS:])] if lines[MOST_WARNINGS:] else []
        yield html.Section([*lines[:MOST_WARNINGS], *rest], className="card concerns")
    if pictured:
        main, read = [*images.boxes(form, profile), _outcome(form, profile)], images.class_names(form, profile)
    else:
        main, read = [_outcome(form, profile), _examples(form, profile), _columns(form, profile)], _table(form, profile)
    side = [_model(form, profile.about), read, form.files(), html.Div(form.undo())]
    yield html.Div([html.Div(main), html.Div(side)], className="columns check")


def _kind(profile: Profile) -> str:
    about, choices = profile.about, [shortened(choice, 30) for choice in profile.choices]
    if about.task == "classification":
        classes = listed(choices, "or") if len(choices) <= 6 else f"one of {len(choices)} classes"
        predicted = f"{profile.target_columns[0]} ({classes})" if profile.target_columns else classes
        return f"A classifier that predicts {predicted}"
    if about.task == "score":
        return f"A model that gives {'a score' if len(choices) == 1 else f'{len(choices)} scores'}"
    numbers = "a number" if len(choices) == 1 else f"{len(choices)} numbers"
    return f"A regression that predicts {listed(profile.target_columns) or numbers}"


def _outcome(form: Form, profile: Profile) -> html.Section:
    about, report = profile.about, profile.report
    outputs = 1 if about.task == "classification" else len(about.outputs)
    features = {feature.name for feature in profile.features}
    columns = sorted(report.columns, key=lambda name: name in features)
    content = [form.labels(columns, profile.target_columns, profile.id_column, outputs, profile.medium != "images")]
    if not profile.target_columns:
        content.append(quiet("Without true outcomes the model is still explained, but not scored."))
    if report.classes:
        form.values = [match.value for match in report.classes]
        rows = [
            [match.value, f"{match.rows:,}", form.class_choice(k, match.value, about.choices, match.position, True)]
            for k, match in enumerate(report.classes)
        ]
        mapping = html.Div(table(["In the table", "Rows", "The model's class"], rows, [1]), className="mapping")
        same = all(
            match.position is not None and about.choices[match.position] == match.value for match in report.classes
        )
        content.append(
            details("The table's outcomes are the model's classes", mapping)
            if same and not form.manifest.reading.classes
            else mapping
        )
    answers = [
        form.button(
            label,
            corrections.trained,
            {"answer": answer},
            variant="filled" if (chosen := form.manifest.trained_on_rows is answer) else "default",
            **{"aria-pressed": str(chosen).lower()},
        )
        for label, answer in (("Yes", True), ("No", False), ("Not sure", None))
    ]
    question = html.H3("Was the model trained on these rows?")
    reason = quiet("Scores on training rows flatter a model, so they are labelled by your answer.")
    return box("Outcome and rows", *content, question, tools(*answers), reason)


def _examples(form: Form, profile: Profile) -> html.Section:
    about, examples, words = profile.about, profile.report.examples, form.view.words_on("response")
    features = [feature.name for feature in profile.features[: len(examples[0].cells)]]

    def answer(example: Example) -> str:
        if example.decision is None:
            return ", ".join(number(value, 4) for value in example.values[:4])
        value = example.values[min(example.decision, len(example.values) - 1)]
        strength = percent(value) if about.response == "probability" else f"score {number(value)}"
        return f"{profile.choices[example.decision]} ({strength})"

    rows = [
        [
            shortened(example.label, 24),
            *(shortened(words.value(name, cell), 24) for name, cell in zip(features, example.cells, strict=True)),
            html.B(answer(example)),
            *([", ".join(map(words.value, profile.target_columns, example.outcome))] if example.outcome else []),
        ]
        for example in examples
    ]
    headers = [
        "",
        *(shortened(name, 20) for name in features),
        "Prediction",
        *["Actual"] * bool(profile.target_columns),
    ]
    return box(
        "The first predictions", table(headers, rows), quiet("Compare them with what the model gives in your own code.")
    )


def _columns(form: Form, profile: Profile) -> html.Section:
    report = profile.report
    matches, found = report.matches, {match.how for match in report.matches}
    taken = counted(sum(match.column is not None for match in matches), "input")
    if report.named:
        content = [finding("good", f"All of the model's {taken} were found in the table.")]
    elif profile.about.inputs is None:
        content = [
            finding("neutral", f"The model does not say which columns it takes, so it is given {len(matches):,}.")
        ]
    else:
        names = ", ".join(each.name for each in profile.about.inputs if each.name)
        order = f": {shortened(names, 400)}" if names else ""
        content = [finding("neutral", f"The model's {taken} are filled in order{order}.")]
    content += [_dummies(form, each) for each in report.dummies[:40]]
    spare = [each.name for each in profile.extras if each.name not in (*profile.target_columns, profile.id_column)]
    if spare:
        content.append(
            finding("neutral", f"Not given to the model, but kept for cohorts: {shortened(', '.join(spare), 200)}.")
        )
    columns = [match.column for match in matches if match.column]
    if not report.named:
        return box("Columns", *content, form.ordered_columns(report.columns, columns))

    kinds = {feature.name: feature for feature in profile.features}
    rows = []
    for match in sorted(matches, key=lambda match: match.how == "name")[:MOST_MATCHES]:
        feature = kinds.get(match.column or "")
        missing = f", {feature.missing:,} missing" if feature and feature.missing else ""
        rows.append(
            [match.input, match.column or "–", HOW[match.how], capital(feature.kind) + missing if feature else ""]
        )
    listing = details(
        "How each was matched", table(["The model's input", "The table's column", "Match", "Read as"], rows)
    )
    listing.open = bool(found & {"similar name", "chosen"}) and len(rows) <= 30
    rematch = tools(
        form.select("input", "The model's input", [match.input for match in matches], None),
        form.select("column 0", "comes from the column", report.columns, None),
        form.button("Match", corrections.match_columns),
    )
    return box("Columns", *content, listing, details("Change a match", rematch))


def _dummies(form: Form, dummies: Dummies) -> html.Div:
    unfolded = set(form.manifest.reading.unfolded) ^ {dummies.source}
    names = f"{counted(len(dummies.inputs), 'dummy column')} ({shortened(', '.join(dummies.inputs), 60)})"
    if not dummies.folded:
        text, label = f"{names} are separate features, so a mixed row can be in two categories.", "Count as one"
    elif dummies.in_table:
        text, label = f"{names} count as one feature, {dummies.source}.", "Keep apart"
    else:
        text, label = f"{dummies.source} is turned into the model's {names}.", "Keep apart"
    button = form.button(label, corrections.read, {"unfolded": sorted(unfolded)}, variant="subtle", size="compact-xs")
    return html.Div([finding("good" if dummies.folded else "neutral", text), button], className="beside")


def _model(form: Form, about: About) -> html.Section:
    steps = [html.Li(name) for name in (*about.steps, about.estimator)]
    runtime = ", ".join(
        f"{'Python' if name == 'python' else name} {version}" for name, version in about.libraries.items()
    )
    content = [html.Ol(steps, className="chain"), quiet(f"Runs under {runtime}.")]
    content += [finding("neutral", note) for note in about.notes]
    if len(about.parts) > 1:
        content.append(details(f"Chain: {' → '.join(about.chain)}", form.chain(about.parts, about.chain)))
    return box("Model", *content, form.version(about.unversioned))


def _table(form: Form, profile: Profile) -> html.Section:
    report, reading = profile.report, form.manifest.reading
    sheet = f", sheet “{report.sheet}”" if len(report.sheets) > 1 else ""
    size = f"{counted(profile.rows, 'row')} and {counted(len(report.columns), 'column')}"
    content = [html.P(f"{report.format}{sheet}: {size}{'' if report.header else ', without a header'}.")]
    content += [quiet(form.manifest.note)] if form.manifest.note else []
    content += [finding("neutral", note) for note in report.notes[:20]]
    if reading.missing_words:
        content.append(finding("neutral", f"Read as missing: {', '.join(reading.missing_words)}."))
    return box("Table", *content, form.reading(report.sheets))
