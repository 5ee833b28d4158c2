"""Which regions of a picture a prediction rests on: LIME, by filling superpixels with a plain colour."""

from typing import Annotated

import numpy as np
from msgspec import Meta
from msgspec.structs import astuple, replace

from explainers.pictures import Segmentation, data_url, filling, outlined, regions_of
from explainers.registry import Caveat, Output, Result, Seed, Settings, method
from explainers.study import Study
from explainers.switching import StandIn, chosen_output, cosine_distances, drawn, fitted, once_each
from models.description import Scale
from models.errors import Inapplicable, Refusal
from models.images import ImageModel
from models.preparation import Preparation

USUAL_REGIONS, MOST_REGIONS = 50, 600
SMALL_PICTURE = 128 * 128  # pixels
SAMPLES_IF_SMALL, SAMPLES_IF_LARGE = 1000, 400
SHOWN_SIDE = 512
FILL = r"^(median|mean|#[0-9a-fA-F]{6})\Z"


def image_model(study: Study) -> ImageModel:
    if not isinstance(study.model, ImageModel):
        raise Inapplicable("This project has a table, not images.")
    return study.model


def picture_of(study: Study, row: int) -> np.ndarray:
    return image_model(study).pixels(study.data.take([row]).iloc[0, 0])


class Pictures(Result, frozen=True, kw_only=True):
    preparation: Preparation
    urls: tuple[str, ...]  # each row's picture at the model's size, crop and colours


class PicturesSettings(Settings[Pictures], frozen=True):
    rows: Annotated[tuple[int, ...], Meta(max_length=100)] = ()
    side: Annotated[int, Meta(ge=16, le=SHOWN_SIDE)] = 192


@method("pictures")
def pictures(study: Study, settings: PicturesSettings) -> Pictures:
    urls = (data_url(picture_of(study, row), settings.side) for row in study.steps(settings.rows, "Reading images"))
    return Pictures(preparation=image_model(study).preparation, urls=tuple(urls))


class ImageLime(StandIn, frozen=True, kw_only=True):
    regions: np.ndarray  # (height, width): each pixel's region, as `parts` numbers them
    picture: str  # data URLs
    outlines: str


class ImageLimeSettings(Settings[ImageLime], frozen=True):
    row: int
    output: Output = None  # by default, the picture's own class
    scale: Scale = "response"
    segmentation: Segmentation = "slic"
    regions: Annotated[int, Meta(ge=2, le=300)] | None = None  # about how many; by default 50, or fewer if tiny
    fill: Annotated[str, Meta(pattern=FILL)] = "median"
    off: Annotated[float, Meta(ge=0.05, le=0.95)] = 0.5  # the chance that a sample switches a region off
    samples: Annotated[int, Meta(ge=100, le=10_000)] | None = None  # by default 1,000, or 400 for a large picture
    seed: Seed = 0


@method("lime_image")
def lime_image(study: Study, settings: ImageLimeSettings) -> ImageLime:
    from lime.lime_image import LimeImageExplainer

    about, picture = study.model.about, picture_of(study, settings.row)
    output = chosen_output(study, study.data.take([settings.row]), settings.output)
    # The samples hold every class's answer, so choosing another class does not ask the model again.
    key = "lime_image", astuple(replace(settings, output=None))
    regions, kept, answers, changed = study.remember(key, lambda: _sampled(study, picture, settings))
    fields = fitted(LimeImageExplainer(), kept, about.pick(answers, output), cosine_distances(kept), kept.shape[1])
    if changed < 2:
        text = "The fill is almost the picture's own colour, so switching a region off hides little. Try another."
        fields["caveats"] += (Caveat("faint fill", text),)
    return ImageLime(
        **fields,
        row=settings.row,
        output=output,
        regions=regions,
        picture=data_url(picture, SHOWN_SIDE),
        outlines=data_url(outlined(picture, regions, SHOWN_SIDE), SHOWN_SIDE),
    )


def _sampled(
    study: Study, picture: np.ndarray, settings: ImageLimeSettings
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """The regions, those that each sample keeps, the model's answers, and how far the fill moves a pixel on average."""
    model, pixels = image_model(study), picture.shape[0] * picture.shape[1]
    regions = regions_of(picture, settings.segmentation, settings.regions or min(USUAL_REGIONS, pixels // 4))
    count = int(regions.max()) + 1
    if not 2 <= count <= MOST_REGIONS:
        raise Refusal(
            f"This segmentation cuts the image into {count:,}, and LIME needs 2 to {MOST_REGIONS} regions. "
            "Choose another, such as the grid, or another number of regions."
        )
    samples = settings.samples or max(SAMPLES_IF_SMALL if pixels <= SMALL_PICTURE else SAMPLES_IF_LARGE, 4 * count)
    kept = drawn(samples, count, settings.seed, lambda generator, size: generator.random((size, count)) >= settings.off)
    fill = filling(picture, regions, settings.fill)

    def predict(some: np.ndarray) -> np.ndarray:
        parts = study.chunks(len(some), model.batch, "Switching regions off")
        return np.concatenate(
            [model.predict_switched(picture, fill, regions, some[at], settings.scale) for at in parts]
        )

    return regions, kept, once_each(kept, predict), float(abs(picture.astype(int) - fill).mean())
