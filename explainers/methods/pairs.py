"""Interaction values in sum: which pairs act together, and one pair's main and joint effects."""

from math import isqrt

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from explainers.methods.interactions import DEFAULT_VALUES, InteractionsSettings, is_black_box
from explainers.methods.shap import Algorithm, ShapSettings
from explainers.ranking import largest_first
from explainers.registry import Output, Result, Settings, method
from explainers.selection import Groups, Rows, players
from explainers.study import Study
from models.description import Scale
from models.errors import Inapplicable, Refusal

FEWEST_ROWS = 250  # with trees, players are pooled so that this many rows fit
# Without trees, every pair costs predictions.
MOST_PLAYERS, MOST_ENUMERATED, BACKGROUND = 12, 7, 20
# A strong pair's joint effect is this share of the geometric mean of its two Shapley values. The bend of a probability
# alone gives about 0.3.
STRONG, STRONG_IN_PROBABILITY = 0.3, 0.5
MATERIAL = 0.1  # of the largest feature's Shapley value
MOST_PAIRS = 200


def affordable(study: Study, rows: Rows, scale: Scale, groups: Groups, keep: tuple[str, ...]) -> InteractionsSettings:
    """Settings for a whole table. In a wide one the least important players, bar `keep`, are pooled into one."""
    model, (names, owners) = study.model, players(study.data, groups)
    if unknown := set(keep) - set(names):
        raise Refusal(f"{unknown.pop()!r} is not a feature or group of the model, or is part of a group.")
    if len(names) < 2:
        raise Inapplicable("Interactions need at least two features.")
    settings = InteractionsSettings(rows, scale=scale, groups=groups)
    most = max(isqrt(DEFAULT_VALUES // FEWEST_ROWS // len(model.about.outputs_on(scale))), MOST_PLAYERS)
    if is_black_box(study, scale):
        most, algorithm = MOST_PLAYERS, "auto" if len(names) <= MOST_ENUMERATED else "sampled"
        settings = replace(settings, background=BACKGROUND, walks=1, algorithm=algorithm)
    if len(names) <= most + 1:
        return settings
    sizes = abs(study.result(ShapSettings(rows, scale=scale, groups=groups)).values).mean(axis=(0, 2))
    sizes[[names.index(name) for name in keep]] = np.inf
    kept = largest_first(sizes, most)
    rest = tuple(name for name, owner in zip(study.data.names, owners, strict=True) if owner not in kept)
    own = {names[j]: groups[names[j]] for j in sorted(kept) if names[j] in groups}
    return replace(settings, groups=own | {f"{len(rest):,} other features": rest})


class Pair(Struct, frozen=True):
    first: str
    second: str
    joint: float  # the mean size of both its cells together
    relative: float  # to the geometric mean of its two Shapley values
    strong: bool


class Pairs(Result, frozen=True, kw_only=True):
    features: tuple[str, ...]  # the most important first
    pooled: int  # features that played as one, and are left out here
    sizes: np.ndarray  # (features, features): mean absolute joint effects, with the main effects on the diagonal
    pairs: tuple[Pair, ...]  # the largest first, without those of zero
    noise: float  # the mean standard error of one row's joint effect, for the first pair
    rows: np.ndarray
    background: np.ndarray
    algorithm: Algorithm

    def partner(self, feature: str) -> str | None:
        """The feature with which this one acts most."""
        if feature not in self.features or not self.pairs:
            return None
        line = np.where(np.array(self.features) == feature, 0, self.sizes[self.features.index(feature)])
        return self.features[line.argmax()] if line.max() > 1e-6 * self.sizes.max() else None


class PairsSettings(Settings[Pairs], frozen=True):
    rows: Rows = None
    scale: Scale = "response"
    groups: Groups = {}
    output: Output = None


@method("pairs")
def pairs(study: Study, settings: PairsSettings) -> Pairs:
    about, asked = study.model.about, affordable(study, settings.rows, settings.scale, settings.groups, ())
    found = study.result(asked)
    pool = {name: members for name, members in asked.groups.items() if name not in settings.groups}
    values = about.pick(found.values, settings.output)
    totals = abs(values.sum(axis=2)).mean(axis=0)
    order = [j for j in largest_first(totals) if found.features[j] not in pool]
    names, totals, doubled = [found.features[j] for j in order], totals[order], 2 - np.eye(len(order))
    sizes, noise = abs(values).mean(axis=0)[np.ix_(order, order)] * doubled, np.zeros_like(doubled)
    if found.stderr is not None:
        noise = abs(about.pick(found.stderr, settings.output)).mean(axis=0)[np.ix_(order, order)] * doubled

    least = STRONG_IN_PROBABILITY if settings.scale == "response" and about.response == "probability" else STRONG
    upper, listed = np.triu_indices(len(order), 1), []
    ranked = [(upper[0][k], upper[1][k]) for k in largest_first(sizes[upper], MOST_PAIRS)]
    for i, j in ranked:
        if sizes[i, j] > 1e-6 * totals[0] > 0:  # less is the model's own rounding
            typical = max(np.sqrt(totals[i] * totals[j]), 1e-6 * totals[0])
            strong = sizes[i, j] - noise[i, j] / 2 >= max(least * typical, MATERIAL * totals[0])
            listed.append(Pair(names[i], names[j], sizes[i, j], sizes[i, j] / typical, bool(strong)))
    return Pairs(
        features=tuple(names),
        pooled=sum(map(len, pool.values())),
        sizes=sizes,
        pairs=tuple(listed),
        noise=float(noise[ranked[0]]),
        rows=found.rows,
        background=found.background,
        algorithm=found.algorithm,
        caveats=found.caveats,
    )


class PairEffects(Result, frozen=True, kw_only=True):
    features: tuple[str, str]
    rows: np.ndarray
    background: np.ndarray
    main: np.ndarray  # (rows, 2, outputs)
    joint: np.ndarray  # (rows, outputs): both cells together
    algorithm: Algorithm


class PairEffectsSettings(Settings[PairEffects], frozen=True):
    feature: str
    other: str
    rows: Rows = None
    scale: Scale = "response"
    groups: Groups = {}


@method("pair_effects")
def pair_effects(study: Study, settings: PairEffectsSettings) -> PairEffects:
    names = settings.feature, settings.other
    if settings.feature == settings.other:
        raise Refusal("Choose two different features.")
    found = study.result(affordable(study, settings.rows, settings.scale, settings.groups, names))
    both = [found.features.index(name) for name in names]
    return PairEffects(
        features=names,
        rows=found.rows,
        background=found.background,
        main=found.values[:, both, both],
        joint=2 * found.values[:, both[0], both[1]],
        algorithm=found.algorithm,
    )
