"""One row's reasons under other backgrounds and definitions, to see which of them survive."""

from collections.abc import Callable
from math import isqrt
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, Struct
from msgspec.structs import replace

from explainers import rivals
from explainers.methods.shap import Background, Shap, ShapSettings
from explainers.ranking import leaders, shared_leaders
from explainers.registry import Output, Result, Seed, Settings, method
from explainers.selection import Groups, players, sample
from explainers.study import Study
from models.description import Scale
from models.errors import Inapplicable

Name = Literal["interventional", "baseline", "path_dependent", "kernel", "integrated_gradients"]
LEADERS = 3
CANDIDATES, PREDICTIONS = 200, 20_000  # for the baseline; without trees, each is walked to each


class Definition(Struct, frozen=True):
    name: Name
    base: float | None = None
    values: np.ndarray | None = None  # (features); NaN for those that it says nothing about
    agrees: tuple[str, ...] = ()  # the leading reasons that lead here too, in the same direction
    why_not: str = ""  # when there are no values


class Definitions(Result, frozen=True, kw_only=True):
    features: tuple[str, ...]
    prediction: float
    background: np.ndarray
    kernel_background: int  # how many of those rows KernelSHAP used
    baseline: int  # the single row
    definitions: tuple[Definition, ...]  # Whyboard's own first
    leaders: tuple[str, ...]  # its leading reasons
    surviving: tuple[str, ...]  # those that lead under every definition that speaks of them


class DefinitionsSettings(Settings[Definitions], frozen=True):
    row: int
    background: Background = None
    baseline: int | None = None  # by default, the most ordinary background row
    scale: Scale = "response"
    groups: Groups = {}
    output: Output = None
    sparse: Annotated[int, Meta(ge=1)] | None = None  # how many features KernelSHAP may keep
    seed: Seed = 0


@method("definitions")
def definitions(study: Study, settings: DefinitionsSettings) -> Definitions:
    model, data, output = study.model, study.data, settings.output
    asked = ShapSettings((settings.row,), settings.background, settings.scale, settings.groups, seed=settings.seed)
    ours = study.result(asked)
    weights, owners = model.about.pick(np.eye(len(ours.outputs)), output), players(data, settings.groups)[1]
    question = rivals.Question(model, data.take([settings.row]), settings.scale, weights, owners)
    baseline = settings.baseline
    if baseline is None:
        baseline = _most_ordinary(study, asked, ours)
    single, few = study.result(replace(asked, background=(baseline,))), rivals.kernel_background(question)
    few_rows = sample(ours.background, few, settings.seed)
    ways: dict[Name, Callable[[], tuple[float, np.ndarray]]] = {
        "interventional": lambda: (ours.base @ weights, ours.values[0] @ weights),
        "baseline": lambda: (single.base @ weights, single.values[0] @ weights),
        "path_dependent": lambda: rivals.path_dependent(question),
        "kernel": lambda: rivals.kernel(question, data.take(few_rows), settings.sparse, settings.seed),
        "integrated_gradients": lambda: rivals.integrated_gradients(question, data.take([baseline])),
    }
    reference, found = dict(zip(ours.features, ours.values[0] @ weights, strict=True)), []
    leading = leaders(reference, LEADERS)
    surviving = leading
    for name in study.steps(list(ways), "Trying other definitions"):
        try:
            base, values = ways[name]()
        except Inapplicable as reason:
            found.append(Definition(name, why_not=str(reason)))
            continue
        theirs = dict(zip(ours.features, np.nan_to_num(values), strict=True))
        agrees = tuple(shared_leaders(reference, theirs, LEADERS))
        surviving = [each for each in surviving if each in agrees or np.isnan(values[ours.features.index(each)])]
        found.append(Definition(name, base, values, agrees))
    return Definitions(
        features=ours.features,
        prediction=ours.predictions[0] @ weights,
        background=ours.background,
        kernel_background=len(few_rows),
        baseline=baseline,
        definitions=tuple(found),
        leaders=tuple(leading),
        surviving=tuple(surviving),
        caveats=ours.caveats,
    )


def _most_ordinary(study: Study, asked: ShapSettings, ours: Shap) -> int:
    """Of a few background rows, the one whose own Shapley values are smallest."""
    quick = ours.algorithm in ("tree", "linear")
    count = CANDIDATES if quick else max(isqrt(PREDICTIONS // (2 * len(ours.features))), 2)
    rows = tuple(sample(ours.background, count, asked.seed).tolist())
    found = study.result(replace(asked, rows=rows, background=rows, walks=1, algorithm="auto" if quick else "sampled"))
    sizes = np.where(found.rows == ours.rows[0], np.inf, abs(found.values).sum(axis=(1, 2)))
    return int(found.rows[sizes.argmin()])
