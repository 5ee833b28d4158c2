"""Which words of a text a prediction rests on: LIME, by deleting words."""

from functools import partial
from itertools import compress
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from msgspec import Meta

from explainers.registry import Caveat, Output, Result, Seed, Settings, method
from explainers.selection import Rows
from explainers.study import Study
from explainers.switching import StandIn, chosen_output, cosine_distances, drawn, fitted, once_each
from models.description import Scale
from models.errors import HostDied, Inapplicable, Refusal
from models.examination import reproduces

LONGEST_TEXT = 20_000  # characters
USUAL_SAMPLES, FEWEST_SAMPLES = 5000, 1000
CHARACTERS_PER_TEXT = 10_000_000  # over all its samples, by default
CHARACTERS_PER_COHORT = 10_000_000
CHARACTERS_PER_CALL = 1_000_000
PROBED = 24  # samples on which counting words once must reproduce the model's own answers
Unit = Literal["words", "characters"]


class Text:
    """One row's text, cut as the lime package cuts it. Switching a word off deletes it wherever it stands."""

    def __init__(self, study: Study, row: int, feature: str, unit: Unit, edited: str | None = None) -> None:
        from lime.lime_text import IndexedCharacters, IndexedString

        self.study, self.unit, self.position = study, unit, study.data.position(feature)
        self.frame = study.data.edited(row, {} if edited is None else {feature: edited})
        text = self.frame.iloc[0, self.position]
        if pd.isna(text) or not text:
            raise Inapplicable(f"This row has no {feature}. Choose another row, or type a text.")
        if len(text) > LONGEST_TEXT:
            raise Refusal(f"The text has {len(text):,} characters, and the limit is {LONGEST_TEXT:,}. Shorten it.")
        indexed = IndexedString(text) if unit == "words" else IndexedCharacters(text)
        self.words, self.pieces, self.length = tuple(map(str, indexed.inverse_vocab)), indexed.as_list, len(text)
        if not self.words:
            raise Inapplicable("This text has no words. Explain it by its characters, or type another.")
        self.owners = np.full(len(self.pieces), -1)  # each piece's word; -1 for what stands between words
        for word, places in enumerate(indexed.positions):
            self.owners[places] = word

    def sample(self, samples: int, seed: int) -> np.ndarray:
        """As lime does: delete between one word and all, with each number and each choice of words equally likely."""
        count = len(self.words)

        def draw(generator: np.random.Generator, size: int) -> np.ndarray:
            kept = np.arange(count) >= generator.integers(1, count + 1, (size, 1))
            return generator.permuted(kept, axis=1)

        return drawn(samples, count, seed, draw)

    def predict(self, kept: np.ndarray, scale: Scale, doing: str = "") -> np.ndarray:
        """The model's answers for the row with only these words. With `doing`, progress is reported."""
        counted = self._from_counts(kept, scale)
        probed = slice(None, None, max(len(kept) // PROBED, 1))
        if counted is not None and reproduces(counted[probed], self._from_texts(kept[probed], scale)):
            return counted
        return self._from_texts(kept, scale, doing)

    def _from_counts(self, kept: np.ndarray, scale: Scale) -> np.ndarray | None:
        if self.unit != "words" or self.frame.shape[1] > 1:
            return None
        repeats = np.bincount(self.owners[self.owners >= 0])
        words = [f"{word} " * count for word, count in zip(self.words, repeats, strict=True)]
        try:
            values = self.study.model.ask("words.predict", words=words, kept=kept, scale=scale)
        except HostDied:
            raise
        except Refusal:
            return None
        return values if isinstance(values, np.ndarray) and len(values) == len(kept) else None

    def _from_texts(self, kept: np.ndarray, scale: Scale, doing: str = "") -> np.ndarray:
        size, answers = max(CHARACTERS_PER_CALL // self.length, 1), []
        starts = range(0, len(kept), size)
        for start in self.study.steps(starts, doing) if doing else starts:
            shown = kept[start : start + size][:, self.owners] | (self.owners < 0)
            texts = ["".join(compress(self.pieces, line.tobytes())) for line in shown]
            donors = self.frame.iloc[np.zeros(len(texts), int)].reset_index(drop=True)
            donors.isetitem(self.position, pd.array(texts, dtype="str"))
            answers.append(self.study.model.predict(donors, scale=scale))
        return np.concatenate(answers)


def text_feature(study: Study, feature: str | None) -> str:
    """The one that is named, or else the first."""
    texts = [each.name for each in study.data.features if each.kind == "text"]
    if not texts:
        raise Inapplicable("The model takes no free text. Use the method lime.")
    if feature is not None and feature not in texts:
        raise Refusal(f"{feature!r} is not one of the model's texts, which are: {', '.join(texts)}.")
    return feature or texts[0]


class TextLime(StandIn, frozen=True, kw_only=True):
    feature: str
    words: tuple[str, ...]  # one for each weight
    distinct: int  # words in the text
    pieces: tuple[str, ...]  # joined, they are the text
    ranks: np.ndarray  # each piece's position in `words`, or -1
    predictions: np.ndarray  # (outputs): the model's response to this text
    decision: int | None


class TextLimeSettings(Settings[TextLime], frozen=True):
    row: int
    feature: str | None = None
    text: Annotated[str, Meta(max_length=LONGEST_TEXT)] | None = None  # in place of the row's own
    output: Output = None  # by default, the text's own class
    scale: Scale = "response"
    threshold: float | None = None
    unit: Unit = "words"
    most: Annotated[int, Meta(ge=1, le=200)] = 10
    samples: Annotated[int, Meta(ge=100, le=20_000)] | None = None  # by default 5,000, and fewer for a long text
    seed: Seed = 0


@method("lime_text")
def lime_text(study: Study, settings: TextLimeSettings) -> TextLime:
    from lime.lime_text import LimeTextExplainer

    model, feature = study.model, text_feature(study, settings.feature)
    text = Text(study, settings.row, feature, settings.unit, settings.text)
    output = chosen_output(study, text.frame, settings.output, settings.threshold)
    affordable = max(CHARACTERS_PER_TEXT // text.length, FEWEST_SAMPLES, 2 * len(text.words))
    kept = text.sample(settings.samples or min(affordable, USUAL_SAMPLES), settings.seed)
    answers = once_each(kept, partial(text.predict, scale=settings.scale, doing="Deleting words"))
    chosen = model.about.pick(answers, output)
    fields = fitted(LimeTextExplainer(), kept, chosen, 100 * cosine_distances(kept), settings.most)

    ranks = np.full(len(text.words) + 1, -1)
    ranks[fields["parts"]] = np.arange(len(fields["parts"]))
    values = answers[:1] if settings.scale == "response" else model.predict(text.frame)
    decides = model.about.task == "classification"
    return TextLime(
        **fields,
        row=settings.row,
        output=output,
        feature=feature,
        words=tuple(text.words[part] for part in fields["parts"]),
        distinct=len(text.words),
        pieces=tuple(text.pieces),
        ranks=ranks[text.owners],
        predictions=values[0],
        decision=int(model.decide(text.frame, None, settings.threshold, values)[0]) if decides else None,
    )


class CohortWords(Result, frozen=True, kw_only=True):
    feature: str
    output: int
    rows: np.ndarray  # whose texts were explained
    words: tuple[str, ...]  # in lower case, the most important first
    importance: np.ndarray  # the mean absolute weight over all those texts
    weights: np.ndarray  # the mean weight in the texts that hold the word
    counts: np.ndarray  # of those texts
    examples: np.ndarray  # the row in which each word weighs most


class CohortWordsSettings(Settings[CohortWords], frozen=True):
    feature: str | None = None
    rows: Rows = None
    output: Output = None
    scale: Scale = "response"
    unit: Unit = "words"
    most: Annotated[int, Meta(ge=1, le=1000)] = 20
    limit: Annotated[int, Meta(ge=1, le=2000)] | None = None  # texts; by default 100, and fewer if they are long
    seed: Seed = 0


@method("text_words")
def text_words(study: Study, settings: CohortWordsSettings) -> CohortWords:
    from lime.lime_text import LimeTextExplainer

    about, feature = study.model.about, text_feature(study, settings.feature)
    output, explainer = about.choice(settings.output), LimeTextExplainer()
    rows, too_long = _explainable(study, feature, settings)
    found = []
    for row in study.steps(rows.tolist(), "Explaining each text"):
        text = Text(study, row, feature, settings.unit)
        kept = text.sample(_samples_in_cohort(len(text.words)), settings.seed + row)
        answers = about.pick(once_each(kept, partial(text.predict, scale=settings.scale)), output)
        _, weights, _, _ = explainer.base.explain_instance_with_data(
            kept.astype(float), answers[:, None], 100 * cosine_distances(kept), 0, kept.shape[1], "none"
        )
        found += [(text.words[part].lower(), row, weight) for part, weight in weights]

    # Spellings that differ in case are one word here, so their weights in one text add up.
    each = pd.DataFrame(found, columns=["word", "row", "weight"]).groupby(["word", "row"], as_index=False).sum()
    each["size"] = each["weight"].abs()
    by_word = each.sort_values("size", kind="stable").groupby("word")
    summary = by_word.agg(total=("size", "sum"), mean=("weight", "mean"), texts=("row", "size"), row=("row", "last"))
    top = summary.nlargest(settings.most, "total")
    skipped = Caveat("long texts", f"Texts of more than {LONGEST_TEXT:,} characters are left out: {too_long:,} here.")
    return CohortWords(
        feature=feature,
        output=output,
        rows=rows,
        words=tuple(top.index),
        importance=top["total"].to_numpy() / len(rows),
        weights=top["mean"].to_numpy(),
        counts=top["texts"].to_numpy(),
        examples=top["row"].to_numpy(),
        caveats=(skipped,) if too_long else (),
    )


def _samples_in_cohort(words: int) -> int:
    """Few, since the errors of single texts average out."""
    return max(3 * words, 200)


def _explainable(study: Study, feature: str, settings: CohortWordsSettings) -> tuple[np.ndarray, int]:
    """A sample of the rows that have something to explain, and how many were passed over for their length."""
    members = study.select(settings.rows)
    lengths = study.data.frame[feature].take(members).str.len().fillna(0).to_numpy()
    listed = isinstance(settings.rows, tuple)
    wanted = settings.limit or (len(members) if listed else 100)
    budget = np.inf if settings.limit or listed else CHARACTERS_PER_COHORT
    rows: list[int] = []
    candidates = np.unique(members[(lengths > 0) & (lengths <= LONGEST_TEXT)])
    for row in np.random.default_rng(settings.seed).permutation(candidates).tolist():
        text = study.data.frame[feature].iloc[row]
        if settings.unit == "characters" or any(map(str.isalnum, text)):
            rows.append(row)
            budget -= len(text) * _samples_in_cohort(len(set(text.split())))
        if len(rows) >= wanted or (budget < 0 and len(rows) >= 10):
            break
    if not rows:
        raise Inapplicable(f"None of these rows has a {feature} with words, of at most {LONGEST_TEXT:,} characters.")
    return np.sort(rows), int((lengths > LONGEST_TEXT).sum())
