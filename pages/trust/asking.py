"""The settings that the trust checks share between pages, and the rule that refits run only on request."""

from typing import Any

from components.drivers import top_drivers
from components.parts import link
from components.view import View
from explainers.methods.importance import MOST_REFITTED, ImportanceSettings
from explainers.methods.simpler import SimplerSettings
from explainers.methods.stability import StabilitySettings
from explainers.methods.structure import PipelineSettings
from explainers.metrics import offered
from explainers.registry import R, Settings
from models.errors import Inapplicable

FLOOR_REPEATS, FLOOR_PREDICTIONS = 20, 600_000


def on_request(view: View, request: str, settings: Settings[R]) -> R | None:
    """Work that refits starts only when the URL says `refit=request`. Once done, it shows by itself."""
    return view.ask(settings) if view.get("refit") == request else view.known(settings)


def offer(view: View, request: str, text: str, **params: str) -> list[Any]:
    """The link that starts refits, or why there can be none."""
    if obstacle := view.ask(PipelineSettings()).refits.obstacle:
        return [f"This model cannot be refitted: {obstacle}."]
    return [link(f"{text} →", refit=request, **params)]


def if_applicable(view: View, settings: Settings[R]) -> R | None:
    try:
        return view.ask(settings)
    except Inapplicable:
        return None


def unseen(view: View) -> bool:
    """Whether the model is known not to have been trained on these rows."""
    return view.project.manifest.trained_on_rows is False


def shortlist(view: View) -> tuple[str, ...]:
    """In a wide table, further measures are taken only of the features that move predictions most."""
    return tuple(top_drivers(view, MOST_REFITTED)) if len(view.profile.features) > 2 * MOST_REFITTED else ()


def floor_settings(view: View, refit: bool = False) -> ImportanceSettings:
    """Accuracy moves in steps, so it is too blunt to tell a weak feature from noise."""
    usual, only = offered(view.about), shortlist(view)
    features = len(only or view.profile.features)
    return ImportanceSettings(
        metric=next((name for name in ("roc_auc", "neg_log_loss") if name in usual), usual[0]),
        repeats=FLOOR_REPEATS,
        rows=view.cohort,
        groups=view.preferences.groups,
        limit=None if refit else min(max(FLOOR_PREDICTIONS // (FLOOR_REPEATS * features), 200), 5000),
        only=only,
        floor=True,
        refit=refit,
    )


def simpler_settings(view: View, refit: bool = False, **more: Any) -> SimplerSettings:
    return SimplerSettings(
        rows=view.cohort,
        output=None if view.about.task == "classification" else view.output,
        threshold=view.threshold,
        trained_on_rows=view.project.manifest.trained_on_rows,
        refit=refit,
        **more,
    )


def varied(view: View) -> dict[str, Any]:
    """What the stability of the table and that of one row have in common."""
    return {"output": view.output, "scale": view.scale, "groups": view.preferences.groups, "threshold": view.threshold}


def stability_settings(view: View, vary: Any, date: str | None = None) -> StabilitySettings:
    return StabilitySettings(vary=vary, rows=view.cohort, date=date, **varied(view))
