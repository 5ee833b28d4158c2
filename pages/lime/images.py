"""LIME for a picture: its regions shaded for and against the chosen class."""

import re
from collections.abc import Iterator
from typing import Any

from dash import html

from components import controls
from components.cards import card
from components.figures.regions import shaded, whereabouts
from components.parts import Chart, Tools, caveats, headline
from components.switching import fidelity, notable, weight_bars
from components.view import View
from components.words import counted, listed
from explainers.methods.lime_image import FILL, ImageLime, ImageLimeSettings
from pages.row.gallery import thumbnails

SEGMENTATIONS = {"slic": "SLIC", "quickshift": "Quickshift", "felzenszwalb": "Felzenszwalb", "grid": "Grid"}
FILLS = {
    "median": "The image's median colour",
    "mean": "Each region's mean colour",
    "#000000": "Black",
    "#808080": "Grey",
    "#ffffff": "White",
}
NUMBERED = 8


def image_settings(view: View) -> ImageLimeSettings:
    return ImageLimeSettings(
        view.row.row,
        output=view.output,
        scale=view.scale,
        segmentation=view.choice("segmentation", SEGMENTATIONS),
        regions=int(view.number("regions", 0, 2, 300)) or None,
        fill=view.get("fill") if re.match(FILL, view.get("fill")) else "median",
        off=view.number("off", 50, 5, 95) / 100,
        samples=int(view.number("samples", 0, 100, 10_000)) or None,
        seed=int(view.number("seed", 0, 0, 1 << 31)),
    )


def _names(lime: ImageLime) -> list[str]:
    return [f"{rank} ({whereabouts(lime.regions, part)})" for rank, part in enumerate(lime.parts, 1)]


@card("lime", region="head", order=20, media=("images",))
def image_answer(view: View) -> Iterator[Any]:
    row = view.row
    yield headline(view.words_on("response").verdict(row.label, row.prediction, row.decision))
    lime = view.ask(image_settings(view))
    names, clauses = _names(lime), []
    for verb, ranks in (("raised", notable(lime, 1)), ("lowered", notable(lime, -1))):
        if ranks:
            clauses.append(f"{verb} most by region{'s' * (len(ranks) > 1)} {listed([names[rank] for rank in ranks])}")
    quantity = view.words.quantity
    yield f"The {quantity} is {', and '.join(clauses)}." if clauses else f"No region clearly moves the {quantity}."
    yield caveats(lime)


@card("lime", "Regions for and against", region="main", order=21, media=("images",))
def image_regions(view: View) -> Iterator[Any]:
    settings, words = image_settings(view), view.words
    fills = FILLS | {settings.fill: FILLS.get(settings.fill, settings.fill)}
    off = controls.number_input(view, "off", "", round(100 * settings.off), min=5, max=95, step=5, suffix="%")
    off.leftSection, off.leftSectionWidth, off.className, off.w = "Switch off", 84, "picker", 160
    setattr(off, "aria-label", "Chance of switching a region off")
    yield Tools(
        [
            controls.select(view, "segmentation", "Cut by", SEGMENTATIONS, settings.segmentation),
            controls.select(view, "fill", "Fill", fills, settings.fill),
            off,
        ]
    )
    automatic = {"placeholder": "Automatic"}
    inputs = [
        controls.number_input(view, "regions", "Regions, about", settings.regions, min=2, max=300, **automatic),
        controls.number_input(view, "samples", "Samples", settings.samples, min=100, max=10_000, **automatic),
        controls.number_input(view, "seed", "Seed", settings.seed, min=0),
        controls.scale_switch(view),
    ]
    yield Tools(inputs, "folded")
    lime = view.ask(settings)
    caption = (
        f"{counted(len(lime.parts), 'region')}, each filled in with a chance of {settings.off:.0%} in a sample. "
        f"The deepest shade is {words.shift(lime.weights[0], signed=False)} {words.unit}."
    )
    numbers = {"region": _names(lime), "weight": lime.weights, "spread": lime.spread}
    yield Chart(shaded(words, lime, NUMBERED), caption, numbers)


@card("lime", "The strongest regions", region="side", order=22, media=("images",))
def image_weights(view: View) -> Iterator[Any]:
    lime = view.ask(image_settings(view))
    yield weight_bars(view.words, lime, _names(lime), "region", NUMBERED)
    yield from (html.H3("Does it follow the model?"), fidelity(view.words, lime, "regions"))


@card("lime", "Images", order=23, media=("images",))
def other_images(view: View) -> Iterator[Any]:
    yield from thumbnails(view)
