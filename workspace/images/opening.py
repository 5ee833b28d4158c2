"""Bring a zip of pictures and a loaded model together."""

import math
import posixpath
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa
from msgspec.structs import replace
from propcache import cached_property

from explainers.dataset import Dataset
from explainers.features import Feature
from explainers.features import cells as plain_cells
from explainers.selection import sample
from explainers.table_report import Concern, TableReport
from models.errors import Refusal
from models.examination import described
from models.images import ImageModel
from models.preparation import SCALINGS, Preparation
from models.process import Host
from workspace.images import shapes
from workspace.images.album import Album
from workspace.tables import labels, review, targets
from workspace.tables.cells import Cells
from workspace.tables.reading import Reading
from workspace.tables.spelling import counted, listed

IMAGE, LABEL = "image", "label"
EXAMINED = 3  # pictures from which the kind of the model's outputs is learnt
TRIED_VALUES, FEWEST_TRIED, MOST_TRIED = 1 << 21, 12, 200  # how many pictures each guess is tried on
CLEARLY_BETTER = 0.1  # in Brier score: a smaller gain may only mean that larger inputs make the model bolder


class ImageSet(Dataset):
    @cached_property
    def features(self) -> tuple[Feature, ...]:
        return (Feature(name=IMAGE, kind="image", missing=0, distinct=len(self)),)


@dataclass
class Trial:
    """One way to prepare the pictures, and what the model then says about some of them."""

    model: ImageModel
    answers: review.Answers
    outcomes: targets.Outcomes

    @cached_property
    def errors(self) -> np.ndarray:
        """The Brier score of each picture whose class is known."""
        about, answers = self.model.about, self.answers
        if self.outcomes.values is None or answers.decisions is None:
            return np.empty(0)
        truth = self.outcomes.values[answers.rows, 0]
        classes = np.arange(len(about.classes))
        chances = answers.values if about.response == "probability" else answers.decisions[:, None] == classes
        return ((chances - 1.0 * (truth[:, None] == classes)) ** 2).sum(axis=1)[~np.isnan(truth)]

    def beats(self, other: "Trial") -> bool:
        if len(self.errors) != len(other.errors) or len(self.errors) < 4:
            return False
        gains = other.errors - self.errors
        return bool(gains.mean() > max(CLEARLY_BETTER, 2 * gains.std(ddof=1) / math.sqrt(len(gains))))


def open_images(
    path: Path, reading: Reading, host: Host, loaded: Any, pause: Callable[[], None] = lambda: None
) -> tuple[ImageModel, Dataset]:
    description, album = described(loaded), Album(path, reading.leave_out_rows)
    how = reading.images or shapes.proposed(description, album.sizes.values())
    frame, extras = _tables(album)
    folders = {LABEL: pa.chunked_array([plain_cells(extras[LABEL])], pa.string())} if LABEL in extras else {}
    cells = Cells(folders, np.arange(len(frame)), reading, "images")
    chosen = labels.chosen_targets(cells)
    count = min(max(TRIED_VALUES // math.prod(how.shape), FEWEST_TRIED), MOST_TRIED)
    rows = sample(np.arange(len(frame)), count)

    def trial(how: Preparation) -> Trial:
        pixels = partial(album.pixels, how=how)
        model = ImageModel(host, loaded, how, pixels, frame.take(rows[:EXAMINED]), pause)
        if reading.class_names:
            model.name_classes(reading.class_names)
        donors = frame.take(rows)
        values = model.predict(donors)
        decisions = model.decide(donors, values=values) if model.about.task == "classification" else None
        answers = review.Answers(rows, values, decisions)
        return Trial(model, answers, _outcomes(cells, tuple(folders) if chosen is None else chosen, model, answers))

    try:
        shapes.check(description, how)
        takes_bytes = host.call(
            {"question": "images.adopt", "handle": loaded["handle"], "arguments": {"answers": how.answers}}
        )
        if not reading.images:
            like_imagenet = description.tensor and how.channels_first and how.channels == 3 and how.width >= 200
            how = replace(how, scaling="0 to 255" if takes_bytes else "imagenet" if like_imagenet else "0 to 1")
        best = trial(how)
    except Refusal as refusal:
        refusal.details = shapes.BY_HAND | {"preparation": msgspec.to_builtins(how)} | refusal.details
        raise
    if not reading.images:
        for changes in _alternatives(how, flat=not description.tensor, takes_bytes=takes_bytes):
            best = _improved(best, changes, trial)

    found = best.outcomes
    data = ImageSet(frame, extras, found.values, found.columns, IMAGE, found.class_names)
    data.report = TableReport(
        format="images",
        columns=tuple(folders),
        classes=found.classes,
        left_out=len(album.unreadable),
        notes=tuple(_notes(album, best)),
        warnings=tuple(_concerns(album, best, data, guessed=not reading.images)),
    )
    return best.model, data


def _tables(album: Album) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The one feature, and the columns by which cohorts can be made."""
    folders = pd.Series([posixpath.dirname(name) or None for name in album.sizes], dtype=object)
    innermost = folders.map(posixpath.basename, na_action="ignore")
    extras = pd.DataFrame(list(album.sizes.values()), columns=["width", "height"])
    if innermost.nunique() < folders.nunique():  # such as train/cat and test/cat
        extras.insert(0, "folder", folders.map(posixpath.dirname, na_action="ignore").astype("category"))
    if folders.notna().any():
        extras.insert(0, LABEL, innermost.astype("category"))
    return pd.DataFrame({IMAGE: pd.array(list(album.sizes), dtype="str")}), extras


def _outcomes(cells: Cells, columns: tuple[str, ...], model: ImageModel, answers: review.Answers) -> targets.Outcomes:
    """Folders that are not the model's classes are no reason to refuse the pictures."""
    try:
        return targets.outcomes(cells, columns, model.about, answers)
    except Refusal:
        return targets.Outcomes(note="The folders' names do not match the model's classes, so nothing is scored.")


def _improved(best: Trial, changes: list[dict[str, Any]], trial: Callable[[Preparation], Trial]) -> Trial:
    """With the best of these changes, if that is clearly better than none."""
    if not len(best.errors) or best.errors.mean() <= CLEARLY_BETTER:
        return best
    tried = []
    for change in changes:
        with suppress(Refusal):  # a model may overflow on a scaling that is not its own
            tried.append(trial(replace(best.model.preparation, **change)))
    return min((each for each in tried if each.beats(best)), key=lambda each: each.errors.mean(), default=best)


def _alternatives(how: Preparation, flat: bool, takes_bytes: bool) -> Iterator[list[dict[str, Any]]]:
    """Lists of changes, to try one after the other."""
    usual = ["0 to 1", "0 to 255", "-1 to 1", *(["0 to 16"] if how.channels == 1 else ["imagenet", "caffe"])]
    scalings = [name for name in SCALINGS if name in usual and name != how.scaling and not takes_bytes]
    if how.channels == 1:
        yield [
            {"scaling": name, "inverted": inverted} for name in (how.scaling, *scalings) for inverted in (False, True)
        ][1:]
        return
    layouts = [{"channels_first": True}] if flat else []
    yield [*({"scaling": name, "colours": "BGR" if name == "caffe" else "RGB"} for name in scalings), *layouts]
    yield [{"colours": "BGR"}]


def _notes(album: Album, best: Trial) -> Iterator[str]:
    if len(best.errors) and best.outcomes.values is not None:
        right = int((best.answers.decisions == best.outcomes.values[best.answers.rows, 0]).sum())
        yield f"Prepared this way, {right:,} of {counted(len(best.errors), 'image')} tried get their folder's class."
    if best.outcomes.note:
        yield best.outcomes.note
    if album.others:
        yield f"Skipped {counted(album.others, 'file')} that {'is' if album.others == 1 else 'are'} not PNG or JPEG."


def _concerns(album: Album, best: Trial, data: Dataset, guessed: bool) -> Iterator[Concern]:
    advice = "The images may not be prepared as they were for training: check their scaling, colours and size."
    yield from review.concerns(best.model.about, best.answers, data, advice)
    if guessed and not len(best.errors):
        text = "The scaling and the order of colours are guesses, with no labelled images to try them on."
        yield Concern("order", f"{text} Check them against how the model was trained.")
    if unmatched := [match.value for match in best.outcomes.classes if match.position is None]:
        yield Concern("outcomes", f"No class matches the folders {listed(unmatched)}. Scores leave their images out.")
    if album.unreadable:
        text = f"Left out {counted(len(album.unreadable), 'image')} that cannot be read."
        yield Concern("left out", f"{text} {' '.join(album.unreadable[:3])}")
