"""The check screen's parts for a zip of images: how they are prepared, beside a few predictions."""

from typing import Any

import dash_mantine_components as dmc
import msgspec
from dash import html

from components import controls
from components.cards import action
from components.gallery import gallery
from components.parts import details, finding, quiet
from components.view import View
from components.words import counted
from explainers.methods.lime_image import PicturesSettings
from explainers.methods.profile import Profile
from explainers.methods.rows import ListingSettings
from models.errors import Refusal
from models.preparation import LONGEST_SIDE, Preparation
from pages.check import corrections
from pages.check.form import Form, box, tools

EXAMPLES = 8
CHOICES = {
    "fit": ("To reach that size", {"stretch": "Stretch", "crop": "Crop to the middle"}),
    "colours": ("Channel order", {"RGB": "Red, green, blue", "BGR": "Blue, green, red", "grey": "Grey"}),
    "channels_first": ("Layout", {"no": "Channels last", "yes": "Channels first"}),
    "scaling": (
        "Scaling",
        {
            "0 to 1": "0 to 1",
            "0 to 255": "0 to 255",
            "-1 to 1": "−1 to 1",
            "imagenet": "ImageNet (PyTorch)",
            "caffe": "ImageNet (Caffe)",
            "0 to 16": "0 to 16",
            "custom": "Own mean, deviation",
        },
    ),
    "inverted": ("Light and dark", {"no": "As they are", "yes": "Inverted"}),
    "answers": ("A network's outputs are", {"automatic": "Automatic", "logits": "Logits", "numbers": "Plain numbers"}),
}
TRUTHS = {"no": False, "yes": True}


def boxes(form: Form, profile: Profile) -> list[html.Section]:
    view = form.view
    rows = tuple(sorted({k * profile.rows // EXAMPLES for k in range(EXAMPLES)}))
    try:
        predictions = gallery(view, view.ask(ListingSettings(rows)), "lime")
    except Refusal as refusal:
        predictions = finding("warning", str(refusal))
    how = msgspec.to_builtins(view.ask(PicturesSettings()).preparation)
    tidy = form.button("Leave out unreadable images", corrections.read, {"leave_out_rows": True}, variant="subtle")
    origin = "Your choices." if form.manifest.reading.images else "Model files do not record this, so it is a proposal."
    return [
        box(
            "How the images are prepared",
            quiet(f"{origin} It must be what was done in training."),
            *(finding("neutral", note) for note in profile.report.notes),
            preparation(form, how),
        ),
        box(
            "A few predictions",
            predictions,
            quiet("Each image is shown at the size and crop that the model gets."),
            None if form.manifest.reading.leave_out_rows else details("If some images are damaged", html.Div(tidy)),
        ),
    ]


def preparation(form: Form, choices: dict[str, Any]) -> html.Div:
    how = msgspec.convert(choices, Preparation)

    def field(name: str) -> dict[str, str]:
        return controls.field(form.view, name)

    sides = [
        dmc.NumberInput(id=field(name), label=name.title(), value=getattr(how, name), min=4, max=LONGEST_SIDE, w=90)
        for name in ("width", "height")
    ]
    words = {truth: word for word, truth in TRUTHS.items()}
    selects = [
        form.select(name, label, options, words.get(getattr(how, name), getattr(how, name)), allowDeselect=False, w=192)
        for name, (label, options) in CHOICES.items()
    ]
    triples = [
        dmc.TextInput(id=field(name), label=name.title(), value=", ".join(f"{each:g}" for each in getattr(how, name)))
        for name in ("mean", "deviation")
    ]
    own = details(
        "Own mean and deviation", tools(*triples), quiet("For values from 0 to 1: one number, or one a colour.")
    )
    own.open = how.scaling == "custom"
    apply = form.button("Use these choices", prepare, variant="filled")
    return html.Div([tools(*sides, *selects), own, html.Div(apply, className="tools last")])


def class_names(form: Form, profile: Profile) -> html.Section | None:
    if profile.about.task != "classification":
        return None
    names = dmc.Textarea(
        id=controls.field(form.view, "class_names"),
        label=f"{counted(len(profile.choices), 'name')}, one on each line, in the model's order",
        value="\n".join(profile.choices),
        autosize=True,
        maxRows=8,
    )
    return box("Class names", names, html.Div(form.button("Use these names", name_classes), className="tools last"))


@action
def prepare(view: View, fields: corrections.Fields) -> None:
    chosen: dict[str, Any] = {name: fields.get(name) for name in ("width", "height", *CHOICES)}
    chosen |= {name: TRUTHS.get(chosen[name]) for name in ("channels_first", "inverted")}
    for name in ("mean", "deviation"):
        numbers = str(fields.get(name)).strip("[]() ").replace(",", " ").split()
        chosen[name] = numbers * 3 if len(numbers) == 1 else numbers
    try:
        how = msgspec.convert(chosen, Preparation, strict=False)
    except msgspec.ValidationError as error:
        raise Refusal(f"That choice is not valid: {error}") from error
    corrections.read(view, fields, images=msgspec.to_builtins(how))


@action
def name_classes(view: View, fields: corrections.Fields) -> None:
    """No names at all take the user's back."""
    names = [line.strip() for line in str(fields.get("class_names") or "").splitlines() if line.strip()]
    if names and len(names) != len(view.profile.choices):
        raise Refusal(f"The model has {len(view.profile.choices):,} classes, and there are {len(names):,} names.")
    corrections.read(view, fields, class_names=names, classes=None)
