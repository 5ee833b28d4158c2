"""Drawn traffic lights at dusk, and a model that reads them from their pixels."""

import io
import zipfile

import numpy as np
from PIL import Image, ImageDraw
from sklearn.linear_model import LogisticRegression

SIDE, FINER = 64, 3  # drawn finer and then shrunk, for smooth edges
LAMPS = {"stop": (240, 45, 40), "wait": (250, 190, 30), "go": (40, 215, 95)}


def draw(signal: str, random: np.random.Generator) -> Image.Image:
    def shade(colour: tuple[int, int, int], spread: int) -> tuple[int, ...]:
        return tuple(np.clip(colour + random.integers(-spread, spread + 1, 3), 0, 255).tolist())

    def box(*corners: float) -> list[float]:
        return [FINER * corner for corner in corners]

    image = Image.new("RGB", (SIDE * FINER,) * 2, shade((52, 62, 100), 12))
    pen = ImageDraw.Draw(image)
    for left, top in zip(range(-4, SIDE, 14), random.integers(22, 48, 5), strict=True):
        pen.rectangle(box(left, top, left + 12, SIDE), shade((62, 60, 72), 8))
        window = top + random.uniform(3, 8)
        pen.rectangle(box(left + 4, window, left + 7, window + 3), shade((170, 165, 140), 25))
    pen.rectangle(box(0, 56, SIDE, SIDE), shade((45, 45, 52), 5))
    x, y = 32 + random.uniform(-7, 7), 6 + random.uniform(-3, 4)
    pen.rectangle(box(x - 1.5, y, x + 1.5, 60), (24, 24, 28))
    pen.rounded_rectangle(box(x - 8, y, x + 8, y + 40), 3 * FINER, (24, 24, 28))
    for place, (name, colour) in enumerate(LAMPS.items()):
        top = y + 2.5 + 12 * place
        pen.ellipse(box(x - 5.5, top, x + 5.5, top + 11), shade(colour, 14) if name == signal else (58, 58, 62))
    return image.reduce(FINER)


def lights() -> tuple[LogisticRegression, bytes]:
    random = np.random.default_rng(0)
    signals = list(LAMPS) * 100
    pixels = np.array([np.asarray(draw(signal, random)).ravel() for signal in signals]) / 255
    model = LogisticRegression(C=0.03, tol=1e-3).fit(pixels, signals)
    unseen = io.BytesIO()
    with zipfile.ZipFile(unseen, "w") as archive:
        for number, signal in enumerate(list(LAMPS) * 40):
            with archive.open(f"{signal}/{number + 1}.png", "w") as file:
                draw(signal, random).save(file, "png")
    return model, unseen.getvalue()
