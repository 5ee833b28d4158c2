"""A model of pictures behind the `Model` protocol: its one feature is a picture's name."""

from collections.abc import Callable, Sequence
from typing import Any

import msgspec
import numpy as np
import pandas as pd
from cachetools import LRUCache

from models.binding import Source
from models.description import Scale
from models.errors import Inapplicable, Refusal
from models.hosted import HostedModel
from models.preparation import Preparation
from models.process import Host

VALUES_PER_CALL = 1 << 20
REMEMBERED_ANSWERS = 1 << 23  # numbers


class ImageModel(HostedModel):
    _trees = None
    _encodes_once = False

    def __init__(
        self,
        host: Host,
        loaded: Any,
        preparation: Preparation,
        pixels: Callable[[str], np.ndarray],
        sample: pd.DataFrame,
        pause: Callable[[], None] = lambda: None,
    ) -> None:
        """`pixels` gives a picture by its name: bytes as (height, width, channels), sized for the model."""
        self.preparation, self.pixels = preparation, pixels
        self.batch = max(VALUES_PER_CALL // int(np.prod(preparation.shape)), 1)
        # A network is slow, and the gallery, the cohorts and the scores all ask about the same pictures.
        self._answers: LRUCache[tuple[str, str], np.ndarray] = LRUCache(REMEMBERED_ANSWERS, len)
        super().__init__(host, loaded, (Source(str(sample.columns[0]), 0),), sample, pause)
        self.about = msgspec.structs.replace(self.about, inputs=None)  # one for each pixel would bloat every profile

    def own(self, donors: pd.DataFrame, picks: np.ndarray | None, scale: str, encode_once: bool = False) -> np.ndarray:
        names = donors.iloc[:, 0].tolist() if picks is None else donors.iloc[picks[:, 0], 0].tolist()
        found = {name: self._answers[name, scale] for name in names if (name, scale) in self._answers}
        new = [name for name in dict.fromkeys(names) if name not in found]
        for start in range(0, len(new), self.batch):
            batch = new[start : start + self.batch]
            values = self._call("predict", len(batch), scale, pixels=np.stack([self.pixels(name) for name in batch]))
            for name, answer in zip(batch, values, strict=True):
                found[name] = self._answers[name, scale] = answer
        return np.stack([found[name] for name in names])

    def predict_switched(
        self, picture: np.ndarray, fill: np.ndarray, regions: np.ndarray, kept: np.ndarray, scale: Scale = "response"
    ) -> np.ndarray:
        """The answers, as (samples, outputs), with `fill` in place of the regions that a line of `kept` leaves out."""
        self.about.outputs_on(scale)
        return self._call("switched", len(kept), scale, pair=np.stack([picture, fill]), regions=regions, kept=kept)

    def _call(self, function: str, count: int, scale: str, **arrays: np.ndarray) -> np.ndarray:
        self.pause()
        how = self.preparation
        shift, divisor = how.shift_and_divisor()
        recipe = {
            "shift": shift,
            "divisor": divisor,
            "inverted": how.inverted,
            "blue_first": how.colours == "BGR",
            "channels_first": how.channels_first,
        }
        values = self.ask(f"images.{function}", None, recipe=recipe, scale=scale, **arrays)
        if not isinstance(values, np.ndarray) or values.ndim != 2 or len(values) != count:
            raise Refusal("The model did not give one answer for each image.")
        if not np.isfinite(values).all():
            raise Refusal("The model's answer for some images is not a number. Check their scaling.")
        return values

    def name_classes(self, names: Sequence[str]) -> None:
        about = self.about
        if len(names) != len(about.classes):
            raise Refusal(f"The model has {len(about.classes):,} classes, but {len(names):,} names are given for them.")
        # Public lists repeat a name, such as ImageNet's two kinds of crane.
        unique = [name if names.index(name) == k else f"{name} ({k})" for k, name in enumerate(names)]
        outputs, link_outputs = (tuple(unique[len(names) - len(old) :]) for old in (about.outputs, about.link_outputs))
        self.about = msgspec.structs.replace(about, classes=tuple(unique), outputs=outputs, link_outputs=link_outputs)

    def ask(self, question: str, donors: pd.DataFrame | None = None, **arguments: Any) -> Any:
        if donors is not None:
            raise Inapplicable("This needs a table of features, and the model takes images.")
        return super().ask(question, None, **arguments)

    def terms(self, donors: pd.DataFrame, scale: Scale) -> None:
        return None
