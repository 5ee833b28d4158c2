"""From saved files to a predictor."""

from __future__ import annotations

import json
import os
import pickle
import platform
import re
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any

from .bundles import Bundle
from .errors import Refused, worded
from .estimators import Estimator, XGBoost
from .formats.finding import Finding
from .opaque import Function
from .predictor import Predictor
from .scripts import Scripts


def installed(libraries: list[str]) -> dict[str, str]:
    from importlib.metadata import PackageNotFoundError, version

    found = {"python": platform.python_version()}
    for library in libraries:
        for distribution in (library, f"{library}-cpu", library.replace("-", "_")):
            with suppress(PackageNotFoundError):
                found[library] = version(distribution)
                break
    return found


def load(folder: str, findings: list[dict[str, Any]], chain: list[str] | None = None) -> Predictor:
    """`findings` come from the survey of `folder`; `chain` is the user's choice among a bundle's parts."""
    os.chdir(folder)
    files = [Finding(**finding) for finding in findings]
    for file in files:
        file.path = str(Path(folder, file.path))
    scripts = Scripts(files)
    if scripts.predicting:
        predictor = Predictor(Function.of_script(scripts.run_predicting()))
    else:
        scripts.supply()
        saved = {file.name: _opened(file) for file in files if file.kind in LOADERS}
        predictor = Bundle(saved).predictor(chain)
    predictor.notes += scripts.notes
    return predictor


def _opened(file: Finding) -> Any:
    try:
        return LOADERS[file.kind](file)
    except (Refused, MemoryError):
        raise
    except Exception as error:
        hint = ""
        if isinstance(error, (AttributeError, ImportError, KeyError, TypeError, ValueError)) and file.imports:
            hint = " If other library versions saved it, name them."
        raise Refused(
            f"{file.name} could not be opened: {worded(error).rstrip('.')}.{hint}", blames=_blamed(error)
        ) from error


def _blamed(error: Exception) -> str:
    """The module that lacks what the file names, or that could not rebuild its own object."""
    named = re.search(r"module (?:named )?'(\w+)", str(error))
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    return named.group(1) if named else frame.f_globals.get("__name__", "").partition(".")[0]


def _pickle(file: Finding) -> Any:
    if any(symbol.endswith(("NumpyArrayWrapper", "NDArrayWrapper")) for symbol in file.imports):
        from joblib import load
    elif any(symbol.startswith("dill.") for symbol in file.imports):
        from dill import load
    else:
        load = pickle.load
    with Path(file.path).open("rb") as stream:
        objects = [load(stream) for _ in range(file.objects)]
    return objects[0] if len(objects) == 1 else objects


def _skops(file: Finding) -> Any:
    from skops import io

    # skops distrusts ordinary forests, so its list is no safety boundary: confinement is.
    return io.load(file.path, trusted=io.get_untrusted_types(file=file.path))


def _xgboost(file: Finding) -> Estimator:
    import xgboost

    booster = xgboost.Booster()
    booster.load_model(bytearray(Path(file.path).read_bytes()))  # given a path, it would go by the extension
    estimator = XGBoost(booster)
    estimator.stop_at_best_iteration()
    return estimator


def _lightgbm(file: Finding) -> Any:
    import lightgbm

    # Read as text: the file records its trees' lengths, which Windows line ends would spoil.
    return lightgbm.Booster(model_str=Path(file.path).read_text(encoding="utf-8-sig"))


def _catboost(file: Finding) -> Any:
    import catboost

    form = "json" if file.kind.endswith("json") else "cbm"
    model = catboost.CatBoost().load_model(file.path, form)
    kind = catboost.CatBoostClassifier if len(model.classes_) else catboost.CatBoostRegressor
    return kind().load_model(file.path, form)


def _onnx(file: Finding) -> Estimator:
    from .onnx_model import Onnx

    return Onnx(file.path)


def _json(file: Finding) -> Any:
    """It may list the model's columns or classes."""
    with suppress(ValueError):
        return json.loads(Path(file.path).read_bytes())


LOADERS = {
    "pickle": _pickle,
    "skops": _skops,
    "xgboost": _xgboost,
    "lightgbm": _lightgbm,
    "catboost": _catboost,
    "catboost json": _catboost,
    "onnx": _onnx,
    "json": _json,
    "mlflow": lambda file: {"columns": file.columns},
}
