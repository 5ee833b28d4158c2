"""Compute a project's stored results again, in this process and without the cache, and compare."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from explainers.registry import method_named
from explainers.study import Study
from models.errors import Refusal
from models.opening import Policy
from workspace import keeping
from workspace.cache import fingerprint
from workspace.keeping import Kept, State, Stored
from workspace.loading import load
from workspace.projects import Manifest, Project
from workspace.replay import key_of, read

TOLERANCE, FLOAT32_TOLERANCE = 1e-9, 1e-5
OF_THE_MACHINE = ("about.libraries", "about.notes")  # these may differ while every number agrees


@dataclass(frozen=True)
class Verdict:
    stored: Stored
    state: State
    detail: str


def verify(project: Project, others: list[Project], policy: Policy) -> Iterator[Verdict]:
    """One for each distinct result. `others` may hold what a pinned comparison needs. Afterwards all are marked."""
    work: dict[str, tuple[Manifest, dict[Any, Stored]]] = {}
    for view in keeping.views(project):
        for stored in view.results:
            if stored.file and (name := _identity(view, stored)):
                work.setdefault(name[0], (view.sources[stored.source].manifest, {}))[1][name] = stored

    states: dict[Any, State] = {}
    for manifest, results in work.values():
        with ExitStack() as stack:
            try:
                study = _open(manifest, [project, *others], policy, stack)
            except Refusal as refusal:
                yield from (Verdict(stored, "unverified", str(refusal)) for stored in results.values())
                continue
            tolerance = tolerance_of(study)
            for name, stored in results.items():
                verdict = _judge(project, stored, study, tolerance)
                states[name] = verdict.state
                yield verdict

    def marked(view: Kept) -> Kept:
        results = (replace(each, state=states.get(_identity(view, each), each.state)) for each in view.results)
        return replace(view, results=tuple(results))

    keeping.change_views(project, marked)


def _identity(view: Kept, stored: Stored) -> tuple[str, bytes, str | None]:
    if stored.source not in view.sources:
        raise Refusal("A kept view is damaged: it does not say which model one of its results is of.")
    manifest = view.sources[stored.source].manifest
    return fingerprint(manifest), key_of("", stored.method, stored.settings), stored.file


def _open(then: Manifest, projects: list[Project], policy: Policy, stack: ExitStack) -> Study:
    """The same files, read as they were then. Interpreter and trust are those that they have here."""
    for project in projects:
        now = project.manifest
        if now.models == then.models and now.data.sha256 == then.data.sha256:
            opening = replace(then.opening, python=now.opening.python, trusted=now.opening.trusted)
            as_then = Project(project.folder, replace(now, reading=then.reading, opening=opening))
            model, data = load(as_then, policy, lambda doing: None, lambda: None)
            stack.callback(model.host.close)
            return Study(model, data)
    raise Refusal(f"No project here holds the model and the table that “{then.name}” had.")


def tolerance_of(study: Study) -> float:
    """A model computes in float32 if all its answers fit one, and are not merely round numbers."""
    answers = study.model.predict(study.data.take(study.select(None, 200)))
    with np.errstate(over="ignore"):
        narrow = (answers == answers.astype(np.float32)).all() and (answers * 1024 % 1).any()
    libraries = {"onnxruntime", "xgboost"} & study.model.about.libraries.keys()
    return FLOAT32_TOLERANCE if narrow or libraries else TOLERANCE


def _judge(project: Project, stored: Stored, study: Study, tolerance: float) -> Verdict:
    try:
        method = method_named(stored.method)
        then, now = read(project, stored), study.result(method.parse(stored.settings))
    except Refusal as refusal:
        return Verdict(stored, "differs", str(refusal))
    found = list(differences(then, now, tolerance))
    if not found:
        return Verdict(stored, "verified", f"to {tolerance:g}")
    more = f"; and {len(found) - 3:,} more" if len(found) > 3 else ""
    changed = "" if method.version == stored.version else " The method has changed since."
    return Verdict(stored, "differs", f"{'; '.join(found[:3])}{more}.{changed}")


def differences(then: Any, now: Any, tolerance: float, place: str = "") -> Iterator[str]:
    """Numbers may differ by `tolerance`, as a share of their size where that is above 1."""
    then, now = (msgspec.structs.asdict(x) if isinstance(x, msgspec.Struct) else x for x in (then, now))
    if place in OF_THE_MACHINE:
        return
    if isinstance(then, dict) and isinstance(now, dict) and then.keys() == now.keys():
        for name in then:
            yield from differences(then[name], now[name], tolerance, f"{place}.{name}".lstrip("."))
    elif isinstance(then, tuple | list) and isinstance(now, tuple | list) and len(then) == len(now):
        for k, pair in enumerate(zip(then, now, strict=True)):
            yield from differences(pair[0], pair[1], tolerance, f"{place}[{k}]")
    elif all(isinstance(x, np.ndarray | np.number | np.bool_ | float | int) for x in (then, now)):
        old, new = np.asarray(then), np.asarray(now)
        allowed = tolerance if "f" in (old.dtype.kind, new.dtype.kind) else 0
        if old.shape != new.shape or old.dtype.kind not in "biuf":
            yield f"{place} had the shape {old.shape} and type {old.dtype}, and has the shape {new.shape}"
        elif not (close := np.isclose(old, new, allowed, allowed, equal_nan=True)).all():
            yield f"{place} differs by up to {abs(old.astype(float) - new)[~close].max():.3g}"
    elif isinstance(then, np.ndarray) or isinstance(now, np.ndarray) or then != now:
        yield f"{place} was {then!r:.60}, and is {now!r:.60}"
