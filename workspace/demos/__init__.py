"""Projects that open in one click and need no network."""

import io
import pickle
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from models.errors import Refusal
from models.opening import Opening
from workspace.projects import Project, Projects
from workspace.tables.reading import Reading


@dataclass(frozen=True)
class Demo:
    title: str
    summary: str
    note: str  # where the data comes from
    maker: str  # `module.function` of this package, which returns a fitted model and a table that it has not seen
    target: str | None
    data_name: str = "rows.csv"  # for any other kind of file, the maker returns its bytes


DEMOS = {
    "loans": Demo(
        "Loan approvals",
        "A forest behind a Pipeline, with words, missing values and a planted bias to find.",
        "Synthetic data: no row describes a real person.",
        "loans.loans",
        "decision",
    ),
    "diabetes": Demo(
        "Diabetes progression",
        "A regression on ten clinical measurements.",
        "Data from Efron, Hastie, Johnstone and Tibshirani (2004), as shipped with scikit-learn.",
        "classics.diabetes",
        "progression",
    ),
    "wine": Demo(
        "Wine cultivars",
        "Three classes from thirteen chemical measurements.",
        "Data from the UCI Machine Learning Repository (Forina and others), as shipped with scikit-learn.",
        "classics.wine",
        "cultivar",
    ),
    "reviews": Demo(
        "Kettle reviews",
        "A classifier of free text, with a planted shortcut to find.",
        "Synthetic data: a program wrote these reviews.",
        "reviews.reviews",
        "verdict",
    ),
    "lights": Demo(
        "Traffic lights",
        "A classifier of small pictures: stop, wait or go.",
        "Synthetic data: a program drew these pictures.",
        "lights.lights",
        "label",
        "pictures.zip",
    ),
}


def save(name: str, folder: Path) -> None:
    """Fit the demo's model, and write it beside its data."""
    module, _, function = DEMOS[name].maker.partition(".")
    make: Callable[[], tuple[Any, Any]] = getattr(import_module(f"{__name__}.{module}"), function)
    model, data = make()
    (folder / "model.pkl").write_bytes(pickle.dumps(model))
    (folder / DEMOS[name].data_name).write_bytes(data if isinstance(data, bytes) else data.to_csv(index=False).encode())


def open_demo(projects: Projects, name: str) -> Project:
    """The demo's project, made now unless it exists. Another process fits it, to keep the web one light."""
    if name not in DEMOS:
        raise Refusal(f"There is no demo {name!r}. The demos are: {', '.join(DEMOS)}.")
    demo = DEMOS[name]
    for project in projects:
        if project.manifest.note == demo.note and project.manifest.opening.trusted:
            return project
    with projects.scratch() as folder:
        subprocess.run([sys.executable, "-m", __name__, name, folder], cwd=Path(__file__).parents[2], check=True)
        model, data = ((file, io.BytesIO((folder / file).read_bytes())) for file in ("model.pkl", demo.data_name))
    return projects.create(
        [model],
        data,
        name=demo.title,
        note=demo.note,
        reading=Reading(target=demo.target),
        opening=Opening(trusted=True),
        trained_on_rows=False,
    )
