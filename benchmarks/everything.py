"""Each method through its page, the API and the command line, uncached: `python -m benchmarks.everything [WAY ...]`."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

from lightgbm import LGBMClassifier
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from benchmarks.bench import APP, Bench, benching
from benchmarks.subjects import Subject, behind_encoder, public_table, saved
from benchmarks.suite.views import seconds_until_drawn
from benchmarks.table import machine

SIZES = 2000, 20_000
# Each method's settings, and the page and tab that show it.
METHODS = {
    "performance": ({}, "overview", ""),
    "shap": ({}, "row", ""),
    "importance": ({}, "importance", ""),
    "ice": ({"feature": "median_income"}, "effects", ""),
    "pairs": ({}, "interactions", ""),
    "clusters": ({}, "cohorts", "Clusters"),
    "slices": ({}, "cohorts", "Errors"),
    "lime": ({"row": 0}, "lime", ""),
    "anchor": ({"row": 0}, "lime", "Anchors"),
    "counterfactual": ({"row": 0}, "what-if", ""),
    "pipeline": ({}, "structure", ""),
    "correlations": ({}, "trust", ""),
}


def subjects() -> Iterator[tuple[str, Subject]]:
    """Pace and Barry's districts, as 8 numbers and a word; 1 is a house value above the median."""
    table = public_table("california_housing_raw.csv.gz").dropna().sample(frac=1, random_state=1, ignore_index=True)
    X, y = table.drop(columns="median_house_value"), table["median_house_value"]
    y = (y > y.median()).astype(int)
    kernel = make_pipeline(Nystroem(n_components=50, random_state=0), LogisticRegression())
    for name, estimator in (("Trees", LGBMClassifier(n_estimators=150, verbose=-1)), ("Black box", kernel)):
        model = behind_encoder(estimator, X).fit(X[-10_000:], y[-10_000:])
        yield from ((f"{name}, {size:,} rows", saved(model, X[:size], y[:size])) for size in SIZES)


def page(bench: Bench, subject: Subject) -> Iterator[float]:
    project = bench.open(subject)
    for _, path, tab in METHODS.values():
        yield seconds_until_drawn(project, {"page": path, "tab": tab})


def api(bench: Bench, subject: Subject) -> Iterator[float]:
    project = bench.open(subject)
    for method, (settings, *_) in METHODS.items():
        start = time.perf_counter()
        project.ask(method, **settings)
        yield time.perf_counter() - start


def command(_: Bench, subject: Subject) -> Iterator[float]:
    files = "--model", subject.model_file, "--data", subject.table_file, "--target", subject.target
    with tempfile.TemporaryDirectory() as home:
        for method, (settings, *_) in METHODS.items():
            words = sys.executable, APP, "explain", method, *files, "--settings", json.dumps(settings), "--home", home
            start = time.perf_counter()
            subprocess.run(words, check=True, stdout=subprocess.DEVNULL)
            yield time.perf_counter() - start


def main() -> None:
    ways = [way for way in (page, api, command) if way.__name__ in sys.argv[1:] or not sys.argv[1:]]
    cases, seconds = dict(subjects()), {}
    for way in ways:
        with benching() as bench:  # a cache of its own
            if way is not command:  # a warm server has its libraries loaded
                first = next(iter(cases.values()))
                list(way(bench, saved(first.model, first.X[-300:], first.y[-300:])))
            for name, subject in cases.items():
                seconds[way, name] = list(way(bench, subject))
                print(way.__name__, name, *(f"{each:.2f}" for each in seconds[way, name]), file=sys.stderr)
    print(f"Seconds, as {' / '.join(way.__name__ for way in ways)}.\n")
    print(f"| Method | Page | {' | '.join(cases)} |\n{'|---' * (len(cases) + 2)}|")
    for k, (method, (_, path, tab)) in enumerate(METHODS.items()):
        cells = [" / ".join(f"{seconds[way, name][k]:.2f}" for way in ways) for name in cases]
        print(f"| `{method}` | {tab or '/' + path} | {' | '.join(cells)} |")
    print(f"\n{machine()}")


if __name__ == "__main__":
    main()
