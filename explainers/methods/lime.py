"""A weighted linear stand-in for the model around one row: our samples, and the lime package's selection and fit."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta

from explainers.neighbourhood import Neighbourhood, around
from explainers.registry import Caveat, Output, Result, Seed, Settings, method
from explainers.selection import Condition
from explainers.study import Study
from models.description import Scale

DONORS, HELD_OUT, SHOWN = 2000, 1000, 400
POOR_FIT = 0.5
WIDTH_FACTORS = (0.25, 0.35, 0.5, 0.7, 1, 1.4, 2, 4)


class Lime(Result, frozen=True, kw_only=True):
    features: tuple[str, ...]
    bins: tuple[tuple[Condition, ...], ...]  # a weight is the effect of being in this bin, as the row is
    output: int
    weights: np.ndarray  # (features): 0 where not selected
    spread: np.ndarray  # (features): their standard deviation across seeds
    intercept: float
    r2: float  # weighted, on samples that the fit has not seen
    width: float
    surrogate: float  # its prediction for the row
    prediction: float  # the model's
    held_out: np.ndarray  # (samples, 3): the model's answer, the surrogate's, and the sample's weight


class LimeSettings(Settings[Lime], frozen=True):
    row: int
    output: Output = None  # by default, the row's own class
    scale: Scale = "response"
    most: Annotated[int, Meta(ge=1, le=100)] = 10  # features to select
    samples: Annotated[int, Meta(ge=100, le=50_000)] = 5000
    width: Annotated[float, Meta(ge=0.1, le=1000)] | None = None  # by default 0.75 √features
    repeats: Annotated[int, Meta(ge=1, le=20)] = 5  # seeds, for the spread; the weights are those of the first
    seed: Seed = 0


@dataclass(frozen=True)
class Samples:
    alike: np.ndarray
    answers: np.ndarray

    def kernel(self, width: float) -> np.ndarray:
        return np.exp(-(~self.alike).sum(axis=1) / (2 * width**2))


@dataclass(frozen=True)
class Surrogate:
    intercept: float
    weights: np.ndarray

    def predict(self, alike: np.ndarray) -> np.ndarray:
        return self.intercept + alike @ self.weights

    def r2(self, samples: Samples, width: float) -> float:
        """Leaves out the first sample, which is the row itself."""
        differences = (~samples.alike[1:]).sum(axis=1)
        kernel, answers = np.exp((differences.min() - differences) / (2 * width**2)), samples.answers[1:]
        missed = np.average((answers - self.predict(samples.alike[1:])) ** 2, weights=kernel)
        variance = np.average((answers - np.average(answers, weights=kernel)) ** 2, weights=kernel)
        return float(1 - missed / variance) if variance > 1e-24 else float(missed < 1e-18)


def fitted(samples: Samples, width: float, most: int, readable: np.ndarray) -> Surrogate:
    """Only features that vary and that are `readable` by the model can get a weight."""
    from lime.lime_base import LimeBase
    from sklearn import config_context

    kernel, weights = samples.kernel(width), np.zeros(len(readable))
    base, chosen = LimeBase(lambda _: kernel, random_state=0), np.flatnonzero(readable & ~samples.alike.all(axis=0))
    if not len(chosen):
        return Surrogate(float(samples.answers[0]), weights)
    with config_context(assume_finite=True, skip_parameter_validation=True):
        if len(chosen) > most:
            # The weight of a bin that holds nearly all rows is mostly noise, so selection goes by standardised columns.
            # lime scales each by the first sample's value, hence a weightless sample of ones.
            columns = samples.alike[:, chosen]
            standard = np.vstack([np.ones(len(chosen)), columns / columns.std(axis=0)])
            chosen = chosen[base.feature_selection(standard, np.r_[0, samples.answers], np.r_[0, kernel], most, "auto")]
        intercept, found, *_ = base.explain_instance_with_data(
            samples.alike[:, chosen].astype(float), samples.answers[:, None], None, 0, most, feature_selection="none"
        )
    weights[chosen[[position for position, _ in found]]] = [weight for _, weight in found]
    return Surrogate(float(intercept), weights)


class Sampler:
    def __init__(self, study: Study, settings: LimeSettings) -> None:
        self.model, self.settings = study.model, settings
        donors = study.data.take(np.append(settings.row, study.select(None, DONORS)))
        self.neighbourhood: Neighbourhood = around(donors)
        self.default_width = 0.75 * float(np.sqrt(donors.shape[1]))
        if settings.output is None and self.model.about.task == "classification":
            self.output = int(self.model.decide(donors.head(1))[0])
        else:
            self.output = self.model.about.choice(settings.output)

    def samples(self, count: int, stream: int) -> Samples:
        picks, alike = self.neighbourhood.draw(count, np.random.default_rng([self.settings.seed, stream]))
        values = self.model.predict(self.neighbourhood.donors, picks, self.settings.scale)
        return Samples(alike, self.model.about.pick(values, self.output))


@method("lime")
def lime(study: Study, settings: LimeSettings) -> Lime:
    sampler = Sampler(study, settings)
    width, held_out = settings.width or sampler.default_width, sampler.samples(HELD_OUT, 0)
    streams = study.steps(range(1, settings.repeats + 1), "Fitting stand-ins")
    runs = [
        fitted(sampler.samples(settings.samples, stream), width, settings.most, study.model.reads())
        for stream in streams
    ]
    first, r2 = runs[0], runs[0].r2(held_out, width)
    poor = Caveat(
        "poor-fit", "The stand-in follows the model poorly around this row, so its weights are a rough guide."
    )
    return Lime(
        features=study.data.names,
        bins=sampler.neighbourhood.bins,
        output=sampler.output,
        weights=first.weights,
        spread=np.std([run.weights for run in runs], axis=0, ddof=min(len(runs) - 1, 1)),
        intercept=first.intercept,
        r2=r2,
        width=width,
        surrogate=first.intercept + first.weights.sum(),
        prediction=held_out.answers[0],
        held_out=np.c_[held_out.answers, first.predict(held_out.alike), held_out.kernel(width)][1 : SHOWN + 1],
        caveats=(poor,) if r2 < POOR_FIT else (),
    )


class LimeWidths(Result, frozen=True, kw_only=True):
    features: tuple[str, ...]
    widths: np.ndarray
    weights: np.ndarray  # (widths, features)
    r2: np.ndarray


class LimeWidthsSettings(Settings[LimeWidths], frozen=True):
    lime: LimeSettings


@method("lime_widths")
def lime_widths(study: Study, settings: LimeWidthsSettings) -> LimeWidths:
    sampler = Sampler(study, settings.lime)
    held_out, samples = sampler.samples(HELD_OUT, 0), sampler.samples(settings.lime.samples, 1)
    widths = [sampler.default_width * factor for factor in WIDTH_FACTORS]
    runs = [
        fitted(samples, width, settings.lime.most, study.model.reads())
        for width in study.steps(widths, "Fitting stand-ins")
    ]
    return LimeWidths(
        features=study.data.names,
        widths=np.array(widths),
        weights=np.array([run.weights for run in runs]),
        r2=np.array([run.r2(held_out, width) for run, width in zip(runs, widths, strict=True)]),
    )
