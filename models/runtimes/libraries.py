"""The only libraries that Whyboard installs, and what is known about their releases."""

import platform
import sys

from packaging.version import Version

# Distribution and module. A model's predictions depend on these, so users are told which release is used.
MODELLING = {
    "scikit-learn": "sklearn",
    "xgboost": "xgboost",
    "lightgbm": "lightgbm",
    "catboost": "catboost",
    "onnxruntime": "onnxruntime",
    "imbalanced-learn": "imblearn",
    "category-encoders": "category_encoders",
    "feature-engine": "feature_engine",
    "skrub": "skrub",
}
# These only read files, and newer releases read older files.
LOADERS = {"skops": "skops", "dill": "dill", "cloudpickle": "cloudpickle"}
# pandas keeps its strings in pyarrow, where that is installed.
BASICS = {"numpy": "numpy", "pandas": "pandas", "scipy": "scipy", "joblib": "joblib", "pyarrow": "pyarrow"}
LIBRARIES = MODELLING | LOADERS | BASICS
PYTHONS = ("3.14", "3.13", "3.12", "3.11", "3.10", "3.9", "3.8")
INTERPRETER = "Scripts/python.exe" if sys.platform == "win32" else "bin/python"

# A symbol, module or mark in a file, and the releases that it calls for: (library, at least, below).
EVIDENCE: dict[str, tuple[str, str | None, str | None]] = {
    "numpy._core.multiarray": ("numpy", "2", None),
    "numpy._core.numeric": ("numpy", "2", None),
    "__randomstate_ctor/2": ("numpy", "1.24", None),
    "__generator_ctor/2": ("numpy", "1.24", None),
    "scipy.sparse._csr": ("scipy", "1.8", None),
    "scipy.sparse._csc": ("scipy", "1.8", None),
    "scipy.sparse._dia": ("scipy", "1.8", None),
    "scipy.interpolate._interpolate": ("scipy", "1.8", None),
    "pandas.core.indexes.numeric": ("pandas", None, "2"),
    "pandas.core.internals.blocks:new_block": ("pandas", "1.3", "2"),
    "pandas._libs.internals:_unpickle_block": ("pandas", "1.4", None),
    "pandas with _mgr": ("pandas", "1.1", None),
    "pandas._libs.arrays": ("pandas", "1.3", None),
    "StringDtype/2": ("pandas", "2.3", None),
    "pandas:Index": ("pandas", "3", None),
    "cloudpickle.cloudpickle:_function_setstate": ("cloudpickle", "3", None),
    "cloudpickle.cloudpickle:_fill_function": ("cloudpickle", None, "3"),
    "xgboost file": ("xgboost", "1.6", None),
    "xgboost binary in pickle": ("xgboost", None, "1"),
    "xgboost binary in xgboost": ("xgboost", "2.1.1", "3"),
    "lightgbm v2 in pickle": ("lightgbm", None, "2.3"),
    "lightgbm v3 in pickle": ("lightgbm", "2.3", "4"),
    "lightgbm v3 in skops": ("lightgbm", "3", "4"),
    "lightgbm v4 in pickle": ("lightgbm", "4", None),
    "lightgbm v4 in skops": ("lightgbm", "4", None),
    "lightgbm v4 in lightgbm": ("lightgbm", "4", None),
    "lightgbm without fitted_": ("lightgbm", None, "3.1.1"),
}

# Limits that old releases could not declare: a library below this release breaks unless the other is below that.
CEILINGS = (
    ("scikit-learn", "1.1", "numpy", "1.24"),
    ("scikit-learn", "1.2", "scipy", "1.11"),
    ("scikit-learn", "1.4.2", "numpy", "2"),
    ("scikit-learn", "1.7", "pandas", "3"),
    ("xgboost", "1.6", "pandas", "2"),
    ("xgboost", "2", "numpy", "2"),
    ("xgboost", "2.1.4", "scikit-learn", "1.6"),
    ("lightgbm", "4.6", "scikit-learn", "1.6"),
    ("lightgbm", "4.4", "numpy", "2"),
    ("pandas", "2.2.2", "numpy", "2"),
)
REISSUED = {("xgboost", "1.3.0"): "1.3.0.post0"}  # what the library calls itself, and what the index does


def library_named(name: str) -> str | None:
    """The known library with this module or distribution name."""
    spelled = name.lower().replace("_", "-").removesuffix("-cpu")
    return next((library for library, module in LIBRARIES.items() if name == module or spelled == library), None)


def distribution(library: str, oldest: str | None) -> str:
    """XGBoost also comes without its GPU code, at a fiftieth of the size."""
    slim = sys.platform != "darwin" and platform.machine().lower() in ("x86_64", "amd64")
    return (
        "xgboost-cpu" if library == "xgboost" and slim and oldest and Version(oldest) >= Version("2.1.1") else library
    )
