"""Evidence about a protected column. It gives no verdict: that needs the law and the setting."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from components import controls
from components.cards import action, card
from components.cohorts import measure_titles, measured, rates_table, rule_words, within
from components.figures import bands
from components.figures.base import SERIES, UP, bars, line_at
from components.parts import Chart, Tools, address, figures, headline, joined, link, quiet
from components.view import View
from components.words import capital, counted, percent
from explainers.methods.protected import FlipsSettings, GroupRates, GroupRatesSettings
from explainers.methods.stand_ins import StandInsSettings
from explainers.selection import Cohort
from workspace.preferences import Preferences

TAB: dict[str, Any] = {"tab": "Protected", "media": ("table",)}
BARS = 8


def _columns(view: View) -> list[str]:
    names = [each.name for each in (*view.profile.features, *view.profile.extras)]
    others = [name for name in names if name not in (*view.profile.target_columns, view.profile.id_column)]
    return sorted(others, key=lambda name: name not in view.preferences.protected)


def _column(view: View) -> str:
    """Empty until one is chosen or marked."""
    names = _columns(view)
    return view.choice("protected", names, names[0] if names[0] in view.preferences.protected else "")


def _rates(view: View) -> GroupRates:
    return view.ask(GroupRatesSettings(_column(view), view.cohort, view.output, view.threshold))


@action
def mark(view: View, fields: dict[str, Any], name: str, protected: bool) -> str:
    def change(old: Preferences) -> Preferences:
        return replace(old, protected=tuple(each for each in old.protected if each != name) + (name,) * protected)

    view.profile.column(name)
    view.project.update(Preferences, change)
    return address(protected=name)


@card("cohorts", region="bare", order=40, **TAB)
def evidence(view: View) -> Iterator[Any]:
    column, words = _column(view), view.words_on("response")
    marked = column in view.preferences.protected
    options = {
        name: words.name(name) + " (protected)" * (name in view.preferences.protected) for name in _columns(view)
    }
    label = "Remove the mark" if marked else "Mark as protected"
    button = controls.button(view, label, mark, {"name": column, "protected": not marked}) if column else None
    yield Tools([controls.select(view, "protected", "Column", options, column or None), button])
    if not column:
        yield headline("Choose a column that should not sway the model")
        yield (
            "Such as sex, race or age. It need not be one that the model is given. Mark it, "
            "and suggested changes leave it alone by default."
        )
        return
    result = _rates(view)
    low, high = result.groups[result.lowest], result.groups[result.highest]
    least, most = (group.measures[result.measure].value for group in (low, high))
    ends = [
        f"{measured(words, result.measure, value)} where {rule_words(words, group.rule)}"
        for value, group in ((least, low), (most, high))
    ]
    yield headline(f"{measure_titles(words)[result.measure]}: {ends[0]}, {ends[1]}")
    ratio = (
        f"The lower rate is {percent(least / most, 0)} of the higher. "
        if result.measure == "selection_rate" and most
        else ""
    )
    chance = (
        "The groups differ beyond chance."
        if result.measure in result.differing
        else "The gap is within what chance would give."
    )
    yield (
        f"{ratio}{chance} This is evidence, not a verdict: groups can differ for reasons that the table does not show."
    )


@card("cohorts", "If only this column were different", region="half", order=41, **TAB)
def flips(view: View) -> Iterator[Any]:
    if not (column := _column(view)):
        return
    words, result = view.words_on("response"), view.ask(FlipsSettings(column, view.cohort, view.output, view.threshold))
    values = [words.value(column, value) for value in result.values]
    change = f"from {values[result.lowest]} to {values[result.highest]}"
    tiles = [(f"Mean change {change}", words.shift(result.shift.value), words.unit)]
    if flipped := result.flipped:
        tiles.insert(
            0,
            (
                "Decisions that flip",
                percent(flipped.value),
                f"{len(result.flipped_rows):,} of {counted(flipped.count, 'row')}",
            ),
        )
    yield figures(*tiles)
    way = (
        f"The {words.quantity} is higher for {values[result.highest]}."
        if result.leans
        else "The change shows no material lean."
    )
    counts = (
        f" Going {change}, the model starts to say {words.choice(view.output)} for {counted(result.gained, 'row')}, "
        f"and stops for {result.lost:,}."
    )
    those = link("See the rows that flip", "row", cohort=Cohort(rows=tuple(result.flipped_rows.tolist())), row=None)
    yield [way, counts * bool(result.gained or result.lost), " ", those if len(result.flipped_rows) else ""]
    texts = [words.amount(value) for value in result.predictions]
    figure = bars(values, result.predictions * words.factor, texts, f"Mean {words.quantity}")
    caption = (
        f"The mean over {view.rows_used(len(result.rows))}, "
        f"each given this {words.name(column)} with all else as it is."
    )
    yield Chart(figure, caption, {column: result.values, "mean prediction": result.predictions})


@card("cohorts", "Features that stand in for it", region="half", order=42, **TAB)
def stand_ins(view: View) -> Iterator[Any]:
    if not (column := _column(view)):
        return
    words, result = view.words_on("response"), view.ask(StandInsSettings(column, view.cohort))
    name, guess = words.name(column), f"A blind guess gets {percent(result.chance, 0)}"
    if result.found:
        links = joined([link(words.name(feature), "effects", feature=feature) for feature in result.found[:4]])
        yield [
            f"Without {name}, a model could still tell much of it from ",
            *links,
            f". {guess}, and the best features together {percent(result.together, 0)}.",
        ]
    else:
        yield (
            f"No single feature gives {name} away. {guess}, "
            f"and the best features together {percent(result.together, 0)}."
        )
    top = result.features[:BARS]
    figure = bars(
        [words.name(feature) for feature in top],
        100 * result.accuracy[:BARS],
        [percent(value, 0) for value in result.accuracy[:BARS]],
        f"Right guesses of {name}, in %",
        features=top,
        colours=[UP if feature in result.found else SERIES[-1] for feature in top],
    )
    figure["layout"]["shapes"] = [line_at("x", 100 * result.chance) | {"layer": "above"}]
    caption = (
        f"Balanced accuracy from that feature alone, cross-validated on {view.rows_used(len(result.rows))}. "
        "The line is chance."
    )
    yield Chart(
        figure,
        caption,
        {"feature": result.features, "balanced accuracy": result.accuracy, "standard error": result.stderr},
    )


@card("cohorts", "Rates by group", order=43, **TAB)
def groups(view: View) -> Iterator[Any]:
    if not _column(view):
        return
    result, words = _rates(view), view.words_on("response")
    names = [rule_words(words, group.rule) for group in result.groups]
    cohorts, main = (
        [within(view, group.rule) for group in result.groups],
        [group.measures[result.measure] for group in result.groups],
    )
    figure = bands.estimates(
        names,
        main,
        [measured(words, result.measure, each.value) for each in main],
        capital(measure_titles(words)[result.measure]),
        100 if result.measure == "selection_rate" else words.factor,
        [address(cohort=cohort, tab=None) for cohort in cohorts],
    )
    numbers = {"group": names} | {name: [getattr(each, name) for each in main] for name in main[0].__struct_fields__}
    yield Chart(figure, "With 95% intervals. Click a group to see which features make up its gap.", numbers)
    links = [link(name, cohort=cohort, tab=None) for name, cohort in zip(names, cohorts, strict=True)]
    yield rates_table(words, links, [group.measures for group in result.groups], result.differing)
    yield quiet("Measures in bold differ between some two groups beyond chance.")
