"""The true outcomes, in the model's terms."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from explainers.table_report import ClassMatch
from models.description import UNSCORED, About, Value
from models.errors import Refusal
from workspace.tables.cells import Cells
from workspace.tables.labels import is_index, is_outcome
from workspace.tables.levels import amount, distinct, recogniser
from workspace.tables.numbers import NotNumbers, as_numbers
from workspace.tables.review import Answers, skill
from workspace.tables.spelling import MISSING_WORDS, counted, listed, quoted, relaxed

YES = {"yes", "y", "true", "t", "1", "positive", "pos", "ja", "oui", "si", "sí"}
NO = {"no", "n", "false", "f", "0", "negative", "neg", "nein", "non"}
MOST_VALUES = 50  # that a user is asked to map
SAVED_ANSWER = re.compile("pred|proba|score|y ?hat|fitted|forecast")


@dataclass
class Outcomes:
    columns: tuple[str, ...] = ()
    values: np.ndarray | None = None  # as `Dataset.targets`
    classes: tuple[ClassMatch, ...] = ()
    class_names: tuple[str, ...] = ()
    note: str = ""


def outcomes(cells: Cells, columns: tuple[str, ...], about: About, answers: Answers) -> Outcomes:
    if not columns:
        return Outcomes()
    if not about.estimates_outcome:
        return Outcomes(note=f"{listed(columns)} is not used as a target. {UNSCORED}")
    wanted = 1 if about.task == "classification" else len(about.outputs)
    if len(columns) != wanted:
        raise Refusal(
            f"The model predicts {counted(wanted, 'outcome')}, so it needs {counted(wanted, 'target column')} or none, "
            f"but is given {listed(columns)}.",
            {"fix": "labels", "outputs": wanted},
        )
    if about.task == "classification":
        return _classes(cells, columns[0], about.classes, answers)
    try:
        return Outcomes(columns, np.stack([as_numbers(cells, name) for name in columns], axis=1).astype(float))
    except NotNumbers as error:
        if about.task == "score":
            return Outcomes(columns, _classes(cells, columns[0], (0, 1), None).values)
        if error.details.get("fix") == "missing_words":
            raise
        message = f"The model predicts a number, but the target {listed(columns)} holds other things. Choose another."
        raise Refusal(message, {"fix": "labels"}) from error


def proposed(cells: Cells, spare: Iterable[str], about: About, answers: Answers) -> Outcomes:
    """The column that is called the target, or else the one that the model's answers plainly follow."""
    spare = [name for name in spare if not is_index(name) and not SAVED_ANSWER.search(relaxed(name))][-50:]
    if about.task == "regression" and len(about.outputs) > 1:
        return _several(cells, spare, about, answers)
    ranked = []
    for name in spare:
        if about.task == "classification" and len(cells.columns[name][:1000].unique()) > len(about.classes) + 2:
            continue
        with suppress(Refusal):
            found = outcomes(cells, (name,), about, answers)
            if found.values is None or any(match.position is None for match in found.classes):
                continue
            worded = bool(found.classes) and not found.note and amount(found.classes[0].value) is None
            level, certain = skill(about, answers, found.values)
            plain = is_outcome(name) or (worded and relaxed(found.classes[0].value) not in YES | NO)
            if plain or (certain and level > 0.3):
                ranked.append((plain, level, found))
    return max(ranked, key=lambda each: each[:2])[2] if ranked else Outcomes()


def _several(cells: Cells, spare: Sequence[str], about: About, answers: Answers) -> Outcomes:
    errors = {}
    for name in spare:
        with suppress(Refusal):
            truth = as_numbers(cells, name)[answers.rows, None].astype(float)
            if np.isfinite(truth).any() and np.nanvar(truth) > 0:
                errors[name] = np.nanmean((truth - answers.values) ** 2, axis=0) / np.nanvar(truth)
    if len(errors) < len(about.outputs):
        return Outcomes()
    best = tuple(min(errors, key=lambda name: errors[name][k]) for k in range(len(about.outputs)))
    plain = len(set(best)) == len(best) and all(errors[name][k] < 0.7 for k, name in enumerate(best))
    return outcomes(cells, best if plain else (), about, answers)


def _classes(cells: Cells, name: str, classes: Sequence[Value], answers: Answers | None) -> Outcomes:
    codes, values = distinct(cells.columns[name])
    recognise, missing = recogniser(classes, values), MISSING_WORDS | set(cells.reading.missing_words)
    spellings: dict[object, str] = {}  # "Yes" and "yes " are one value
    words: list[str | None] = []
    for value in values:
        text, known = str(value).strip(), recognise(value)
        key = ("class", known) if known is not None else relaxed(text) if amount(text) is None else amount(text)
        words.append(None if known is None and text in missing else spellings.setdefault(key, text))
    ordered = sorted(spellings.values(), key=lambda word: (amount(word) is None, amount(word) or 0, word))
    places = {word: k for k, word in enumerate(ordered)}
    codes = np.array([places.get(word, -1) for word in words])[codes]  # type: ignore[arg-type]
    counts = np.bincount(codes + 1, minlength=len(ordered) + 1)[1:].tolist()

    positions = [None if (known := recognise(word)) is None else classes.index(known) for word in ordered]
    note, chosen = "", cells.reading.classes
    if chosen is not None and chosen.keys() & places.keys():
        positions = [chosen.get(word) for word in ordered]
        if any(position is not None and not 0 <= position < len(classes) for position in positions):
            raise Refusal(f"A value of {quoted(name)} is matched to a class that the model lacks.", {"fix": "labels"})
    elif (
        None in positions
        and len(ordered) <= len(classes)
        and (len(ordered) == len(classes) or not any(p is not None for p in positions))
    ):
        positions, reason = _guess(ordered, classes, codes, answers)
        note = f"The values of {quoted(name)} are not the model's classes, and were matched to them {reason}."
    if all(position is None for position in positions):
        raise Refusal(
            f"The target {quoted(name)} has {counted(len(ordered), 'value')} ({listed(ordered)}), and the model's "
            f"classes are {listed(classes)}. Choose another target, or say which class each value belongs to.",
            {"fix": "classes", "target": name, "values": ordered, "classes": list(map(str, classes))}
            if 0 < len(ordered) <= MOST_VALUES
            else {"fix": "labels"},
        )
    targets = np.array([np.nan if position is None else position for position in [*positions, None]])[codes, None]
    matches = tuple(map(ClassMatch, ordered, counts, positions))
    return Outcomes(
        (name,), targets.astype(float), matches[: max(MOST_VALUES, len(classes))], _names(classes, matches), note
    )


def _guess(
    words: list[str], classes: Sequence[Value], codes: np.ndarray, answers: Answers | None
) -> tuple[list[int | None], str]:
    sides = [_side(word) for word in words]
    if len(classes) == 2 and None not in sides and len(set(sides)) == len(sides):
        flipped = _side(classes[0]) == 1 or _side(classes[1]) == 0
        return [side ^ flipped for side in sides if side is not None], "by their meaning"
    in_order: list[int | None] = list(range(len(words)))
    if answers is None or answers.decisions is None:
        return in_order, "in sorted order"
    together = np.zeros((len(words) + 1, len(classes)))
    np.add.at(together, (codes[answers.rows], answers.decisions), 1)
    together = together[:-1]
    surplus = together - np.outer(together.sum(axis=1), together.sum(axis=0)) / max(together.sum(), 1)
    best: list[int | None] = [None] * len(words)
    for word, position in zip(*np.unravel_index(np.argsort(-surplus, axis=None), surplus.shape), strict=True):
        if best[word] is None and position not in best:
            best[word] = int(position)
    gain = surplus[range(len(words)), best].sum() - np.trace(surplus)
    if gain > 2 * np.sqrt(together.sum()) or len(words) < len(classes):
        return best, "by what the model predicts for them"
    return in_order, "in sorted order, as scikit-learn's LabelEncoder does"


def _side(word: Value) -> int | None:
    text = relaxed(word).removesuffix(".0")
    return 1 if text in YES else 0 if text in NO or text.startswith(("not ", "no ", "non-")) else None


def _names(classes: Sequence[Value], matches: Sequence[ClassMatch]) -> tuple[str, ...]:
    """The table's words for the classes, unless it has only numbers for the model's words."""
    names = []
    for position, own in enumerate(classes):
        words = [match.value for match in matches if match.position == position]
        coded = all(amount(word) is not None for word in words) and amount(own) is None
        same = (
            len(words) == 1 and amount(own) is not None and words[0][-1].isdigit() and amount(words[0]) == amount(own)
        )
        names.append(str(own) if not words or coded or same or len(words) > 3 else "/".join(words))
    differ = names != list(map(str, classes)) and len(set(names)) == len(names)
    return tuple(names) if differ else ()
