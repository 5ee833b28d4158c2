"""What one card sees: the choices in the URL, the project, and the way to results."""

import math
import re
import time
from collections.abc import Collection
from typing import Any, TypeVar

import msgspec
import numpy as np
from propcache import cached_property

from components.words import Words, counted
from explainers.methods.profile import Profile, ProfileSettings
from explainers.methods.rows import Row, RowSettings
from explainers.methods.shap import ShapSettings
from explainers.registry import R, Settings
from explainers.selection import Cohort
from models.description import About, Scale
from models.errors import Inapplicable, Refusal
from workspace.callers import Caller
from workspace.jobs.job import Priority
from workspace.preferences import Preferences
from workspace.projects import Project
from workspace.results import Workspace

T = TypeVar("T")
ADDS_UP_IN_MARGINS = re.compile("GradientBoosting|XGB|LGBM|CatBoost|Booster|Logistic")


class LinkedCohort(Cohort, frozen=True):
    """A cohort in a URL, which may name the kept cohort whose listed rows it shares."""

    rows_of: str | None = None


class View:
    """It notes each URL parameter that is read, so that the card is drawn again only when one of those changes."""

    def __init__(
        self,
        workspace: Workspace,
        caller: Caller,
        params: dict[str, str],
        *,
        card: str = "",
        one_row: bool = False,
        wait: float | None = None,
        priority: Priority = Priority.NORMAL,
        retry: bool = True,
    ) -> None:
        self.workspace, self.caller, self.params, self.card = workspace, caller, params, card
        self.one_row, self.priority, self.retry = one_row, priority, retry
        self.deadline = None if wait is None else time.monotonic() + wait
        self.reads: set[str] = set()
        self.asked: list[Settings] = []  # of the results that arrived

    def ask(self, settings: Settings[R]) -> R:
        """A result. While it is being computed this raises Pending, and the frame shows progress and calls again."""
        wait = None if self.deadline is None else max(self.deadline - time.monotonic(), 0)
        result = self.workspace.result(
            self.project, settings, self.caller, wait=wait, priority=self.priority, retry=self.retry
        )
        self.asked.append(settings)
        return result

    def changed(self, params: dict[str, str], **options: Any) -> "View":
        """A view of other choices, or of another project, that waits no longer than this one."""
        usual: dict[str, Any] = {
            "card": self.card,
            "one_row": self.one_row,
            "priority": self.priority,
            "retry": self.retry,
        }
        other = View(self.workspace, self.caller, params, **usual | options)
        other.deadline = self.deadline
        return other

    def known(self, settings: Settings[R]) -> R | None:
        """A result that somebody has asked for before. This starts no work."""
        return self.ask(settings) if self.workspace.has(self.project, settings) else None

    def prefetch(self, *settings: Settings) -> None:
        """Prepare what the user is likely to want next, while the workers are idle."""
        for each in settings if self.caller.owner else ():
            self.workspace.prefetch(self.project, each)

    def get(self, name: str, default: str = "") -> str:
        self.reads.add(name)
        return self.params.get(name) or default

    def choice(self, name: str, options: Collection[str], default: str | None = None) -> Any:
        """One of the options: the default, or else the first, when the URL names none of them."""
        return self.get(name) if self.get(name) in options else next(iter(options)) if default is None else default

    def number(self, name: str, default: float, low: float = -math.inf, high: float = math.inf) -> float:
        try:
            value = float(self.get(name))
        except ValueError:
            return default
        return min(max(value, low), high) if math.isfinite(value) else default

    def parsed(self, name: str, kind: type[T], default: T) -> T:
        """A parameter that holds JSON."""
        try:
            return msgspec.json.decode(self.get(name), type=kind) if self.get(name) else default
        except msgspec.DecodeError as error:
            raise Refusal(f"The link's {name} is not valid: {error}") from error

    @cached_property
    def project(self) -> Project:
        if not self.get("project"):
            raise Inapplicable("No project is open. Choose one on the home page.")
        self.caller.admit("explore", self.get("project"))
        return self.workspace.projects.get(self.get("project"))

    @cached_property
    def profile(self) -> Profile:
        return self.ask(ProfileSettings())

    @property
    def about(self) -> About:
        return self.profile.about

    @cached_property
    def preferences(self) -> Preferences:
        return self.project.document(Preferences)

    @property
    def threshold(self) -> float | None:
        """The user's own; without it, the model decides."""
        return self.preferences.threshold if self.about.binary else None

    @property
    def cut(self) -> float | None:
        """Where a binary decision changes, for the chosen output on the view's scale, if that is known."""
        cut = self.about.threshold if self.threshold is None else self.threshold
        if cut is None or not self.about.binary:
            return None
        if self.scale == "link":
            if self.about.link != "log-odds" or not 0 < cut < 1:
                return None
            cut = math.log(cut / (1 - cut))
        chances = self.scale == "response" and len(self.about.outputs) == 2
        return cut if self.output else 1 - cut if chances else -cut

    @cached_property
    def cohort(self) -> Cohort | None:
        """The URL holds a kept cohort's name, or a cohort as JSON."""
        name = self.get("cohort")
        if name in self.preferences.cohorts or not name.startswith("{"):
            if name and name not in self.preferences.cohorts:
                raise Inapplicable(f"There is no cohort named “{name}”. Choose another at the top of the page.")
            return self.preferences.cohorts.get(name)
        tests = msgspec.structs.asdict(self.parsed("cohort", LinkedCohort, LinkedCohort()))
        if (source := tests.pop("rows_of")) is not None:
            if source not in self.preferences.cohorts:
                raise Inapplicable(f"This link narrows the cohort “{source}”, which is no longer kept.")
            tests["rows"] = self.preferences.cohorts[source].rows
        return Cohort(**tests)

    def rows_used(self, count: int) -> str:
        """For a chart's caption."""
        if self.cohort is not None:
            return f"{counted(count, 'row')} of the cohort"
        if count < self.profile.rows:
            return f"{count:,} of {self.profile.rows:,} rows"
        return f"all {count:,} rows" if count > 1 else "the one row"

    @cached_property
    def row(self) -> Row:
        position = int(self.get("row")) if self.get("row").isdecimal() and len(self.get("row")) < 12 else None
        return self.ask(RowSettings(position, self.cohort, self.threshold))

    @cached_property
    def feature(self) -> str:
        """By default, the one that matters most, among those that can be plotted."""
        names = [feature.name for feature in self.profile.features]
        if self.get("feature") in names:
            return self.get("feature")
        plotted = [feature.name for feature in self.profile.features if feature.kind != "text"]
        wanted = self.preferences.groups.get(self.get("feature"), plotted)
        shap = self.ask(self.table_shap)
        ranked = [shap.features[j] for j in np.argsort(-abs(shap.values).mean(axis=(0, 2)), kind="stable")]
        return next((name for name in (*ranked, *wanted) if name in wanted and name in names), names[0])

    @cached_property
    def output(self) -> int:
        """A position in `profile.choices`. A page about one row starts from that row's own class."""
        if self.get("output") in map(str, range(len(self.about.choices))):
            return int(self.get("output"))
        own_class = self.one_row and self.about.task == "classification" and not self.about.binary
        return (self.row.decision or 0) if own_class else self.about.choice(None)

    def pick(self, values: np.ndarray) -> np.ndarray:
        """The chosen output, from values whose last axis is the outputs."""
        return self.about.pick(values, self.output)

    @property
    def has_two_scales(self) -> bool:
        return self.about.link == "log" or (self.about.link is not None and self.about.response == "probability")

    @property
    def table_scale(self) -> Scale:
        """A whole table of a boosted or linear classifier is exact at once in margins."""
        margins = self.about.task == "classification" and ADDS_UP_IN_MARGINS.search(self.about.estimator)
        return self._scale("link" if margins else "response")

    @property
    def scale(self) -> Scale:
        return self._scale("response") if self.one_row else self.table_scale

    def _scale(self, default: Scale) -> Scale:
        return self.choice("scale", ("response", "link"), default) if self.has_two_scales else "response"

    @property
    def words(self) -> Words:
        """On the view's scale."""
        return self.words_on(self.scale)

    def words_on(self, scale: Scale) -> Words:
        return Words(self.profile, self.preferences, self.output, scale)

    @property
    def table_shap(self) -> ShapSettings:
        """The Shapley values that all whole-table views share."""
        return ShapSettings(rows=self.cohort, scale=self.table_scale, groups=self.preferences.groups)

    @property
    def row_shap(self) -> ShapSettings:
        """Those of the chosen row. `against` is a kept cohort's name, or `row:` and a position."""
        kind, _, other = self.get("against").partition(":")
        background = (int(other),) if kind == "row" and other.isdecimal() and len(other) < 12 else None
        return ShapSettings(
            rows=(self.row.row,),
            background=background or self.preferences.cohorts.get(self.get("against")),
            scale=self._scale("response"),
            groups=self.preferences.groups,
        )
