"""How a picture becomes a model's input. No model file records this, so Whyboard guesses and the user corrects."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

LONGEST_SIDE = 1024
Side = Annotated[int, Meta(ge=4, le=LONGEST_SIDE)]
Scaling = Literal["0 to 1", "0 to 255", "-1 to 1", "imagenet", "caffe", "0 to 16", "custom"]
Mean = Annotated[float, Meta(ge=-1e6, le=1e6)]
Triple = tuple[float, float, float]  # for red, green and blue
Deviation = Annotated[float, Meta(ge=1e-6, le=1e6)]

# What to subtract from a value between 0 and 255, and what to divide it by.
SCALINGS: dict[Scaling, tuple[Triple, Triple]] = {
    "0 to 1": ((0, 0, 0), (255, 255, 255)),
    "0 to 255": ((0, 0, 0), (1, 1, 1)),
    "-1 to 1": ((127.5, 127.5, 127.5), (127.5, 127.5, 127.5)),
    "imagenet": ((123.675, 116.28, 103.53), (58.395, 57.12, 57.375)),
    "caffe": ((123.68, 116.779, 103.939), (1, 1, 1)),
    "0 to 16": ((0, 0, 0), (255 / 16, 255 / 16, 255 / 16)),
}


class Preparation(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    width: Side = 224
    height: Side = 224
    fit: Literal["stretch", "crop"] = "stretch"
    colours: Literal["RGB", "BGR", "grey"] = "RGB"
    channels_first: bool = False
    inverted: bool = False  # for a model of light strokes on a dark ground, and pictures of the opposite
    scaling: Scaling = "0 to 1"
    mean: tuple[Mean, Mean, Mean] = (0, 0, 0)  # of "custom", for values from 0 to 1, as torchvision takes them
    deviation: tuple[Deviation, Deviation, Deviation] = (1, 1, 1)
    answers: Literal["automatic", "logits", "numbers"] = "automatic"  # what a network's raw outputs are

    @property
    def channels(self) -> int:
        return 1 if self.colours == "grey" else 3

    @property
    def shape(self) -> tuple[int, int, int]:
        """Of one input."""
        plane = self.height, self.width
        return (self.channels, *plane) if self.channels_first else (*plane, self.channels)

    def shift_and_divisor(self) -> tuple[list[float], list[float]]:
        """For each channel of the picture."""
        custom = [255 * each for each in self.mean], [255 * each for each in self.deviation]
        shift, divisor = SCALINGS.get(self.scaling, custom)
        return list(shift[: self.channels]), list(divisor[: self.channels])
