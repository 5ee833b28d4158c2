import pickle
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.linear_model import Ridge

from models.errors import Refusal
from models.host.formats.bytecode import pythons_for
from models.runtimes import building, store
from models.runtimes.libraries import INTERPRETER
from models.runtimes.needs import Finding, minor, needs_of
from server import commands
from tests.models.saving import NUMBER, X, predictions, written
from workspace.config import Config

RELEASES = [
    {"python": "3.8", "scikit-learn": "0.22.2.post1", "lightgbm": "2.3.1"},
    {"python": "3.10", "scikit-learn": "1.1.3", "lightgbm": "3.3.3"},
    {"python": "3.12", "scikit-learn": "1.5.1", "xgboost": "2.1.1", "dill": "", "skops": ""},
]


@pytest.mark.runtimes
@pytest.mark.usefixtures("shared_downloads")
@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release["scikit-learn"])
def test_models_of_old_releases_give_their_own_predictions(start, policy, tmp_path, release):
    steps = []
    runtime, lease = store.obtain(needs_of([], release | {"cloudpickle": ""}), policy.runtimes, 10_000, steps.append)
    lease.release()
    assert any(step.startswith(f"Installing scikit-learn {release['scikit-learn']}") for step in steps)
    script = Path(__file__).with_name("old_release.py")
    subprocess.run([runtime.python, "-I", script, *release], cwd=tmp_path, check=True)

    files, steps = sorted(tmp_path.glob("*.model")), []
    assert len(files) >= 5
    for file in files:
        host, loaded = start(file, say=steps.append)
        values = predictions(host, loaded, pd.read_csv(file.with_suffix(".csv")))
        host.close()
        np.testing.assert_allclose(values, np.load(file.with_suffix(".npy")), atol=1e-6, err_msg=file.name)
        assert loaded["description"]["libraries"].items() <= runtime.versions.items()
    assert set(steps) == {"Opening the model"}  # each file has led back to the runtime that saved it


def saved_by(release, folder):
    """Only the version that the file names is changed."""
    content = pickle.dumps(Ridge().fit(X, NUMBER), protocol=0).replace(sklearn.__version__.encode(), release.encode())
    return written(folder / "model.pkl", content)


def test_offline_the_refusal_says_what_is_needed(start, tmp_path, monkeypatch):
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.delenv("UV_CACHE_DIR", raising=False)
    with pytest.raises(Refusal, match=r"needs scikit-learn 1\.6\.1.*could not be reached.*whyboard runtime"):
        start(saved_by("1.6.1", tmp_path))


def test_a_named_interpreter_must_match_unless_the_user_names_its_version(start, tmp_path):
    file = saved_by("1.3.0", tmp_path)
    with pytest.raises(Refusal, match=rf"needs scikit-learn 1\.3\.0, but .* has {sklearn.__version__}"):
        start(file, python=sys.executable)
    description = start(file, versions={"sklearn": sklearn.__version__})[1]["description"]
    assert description["notes"] == [
        f"model.pkl was saved by scikit-learn 1.3.0, and is opened by {sklearn.__version__}."
    ]
    with pytest.raises(Refusal, match="cannot be started"):
        start(file, python=str(tmp_path / "python"))


def pickled(*imports, **rest):
    return Finding("model.pkl", "pickle", imports=imports, **rest)


@pytest.mark.parametrize(
    ("findings", "needed"),
    [
        ([pickled("sklearn.svm:SVC", "os:getcwd", "other:Thing", versions={"sklearn": "1.3.0"})], "scikit-learn 1.3.0"),
        ([pickled("lightgbm.basic:Booster", marks=("lightgbm v3 in pickle",))], "lightgbm >=2.3,<4"),
        ([pickled("xgboost.core:Booster", marks=("xgboost binary in pickle",))], "xgboost <1"),
        ([Finding("m", "xgboost", imports=("xgboost",), versions={"xgboost": "1.7.6"})], "xgboost >=1.7.6"),
        ([pickled("numpy._core.multiarray:scalar", "dill:x", pythons=("3.12",))], "numpy >=2, Python 3.12"),
        (
            [
                pickled("sklearn.svm:SVC", versions={"sklearn": "1.3.0"}),
                Finding("r", "requirements", versions={"scikit-learn": "1.3.1", "numpy": "1.25.2", "other": "1"}),
                Finding("stale", "requirements", versions={"scikit-learn": "1.7.0", "pandas": "2.3.0"}),
            ],
            "scikit-learn 1.3.0, numpy 1.25.2",
        ),
    ],
)
def test_needs(findings, needed):
    assert str(needs_of(findings, {})) == needed


def test_a_file_without_a_version_is_said_to_be_so():
    needs = needs_of([pickled("lightgbm.basic:Booster")], {})
    assert needs.notes({"lightgbm": "4.1.0"}) == ["The file names no version of lightgbm, so 4.1.0 is used."]


def test_only_a_guessed_release_is_replaced_after_a_failure():
    needs = needs_of([pickled("skrub:Cleaner", versions={"sklearn": "1.6.1"})], {})
    tried = {"scikit-learn": "1.6.1", "skrub": "0.5.3"}
    assert [needs.want_newer(module, tried) for module in ("sklearn", "pickle", "skrub")] == [False, False, True]
    assert str(needs) == "scikit-learn 1.6.1, skrub >=0.6"


@pytest.mark.parametrize("version", ["1.0 --no-deps", "1.0\nother", "1 @ file:///x", ""])
def test_a_file_chooses_nothing_but_a_version(version):
    with pytest.raises(Refusal, match="not a version number"):
        needs_of([pickled(versions={"sklearn": version})], {})


def test_a_user_chooses_only_among_known_libraries():
    with pytest.raises(Refusal, match="does not install 'requests'"):
        needs_of([], {"requests": "2.0"})


def test_this_pythons_bytecode_is_recognised():
    from cloudpickle.cloudpickle import _code_reduce

    for function in (needs_of, saved_by, pickled, lambda rows: rows.age):
        assert pythons_for(_code_reduce(function.__code__)[1]) == {minor(sys.version)}


class TestStore:
    @pytest.fixture(autouse=True)
    def builds(self, monkeypatch):
        """Each build is a megabyte that installs nothing."""
        made = []

        def build(builder, folder):
            made.append(folder)
            (folder / INTERPRETER).parent.mkdir(parents=True)
            written(folder / INTERPRETER, bytes(1 << 20))
            time.sleep(0.05)
            return {"python": "3.11.0", "numpy": "1", "pandas": "1", "scipy": "1"} | builder.needs.exactly

        monkeypatch.setattr(building.Builder, "build", build)
        return made

    @staticmethod
    def obtain(root, release, megabytes=100):
        return store.obtain(needs_of([], {"scikit-learn": release}), root, megabytes, str)

    def test_two_workers_build_one_runtime(self, tmp_path, builds):
        with ThreadPoolExecutor(2) as pool:
            first, second = pool.map(self.obtain, [tmp_path] * 2, ["1.0"] * 2)
        assert [first[0].folder] == [second[0].folder] == builds

    def test_the_least_recently_used_goes_but_never_one_in_use(self, tmp_path):
        held = self.obtain(tmp_path, "1.0")
        for release in ("1.1", "1.2", "1.1"):
            time.sleep(0.02)
            self.obtain(tmp_path, release)[1].release()
        self.obtain(tmp_path, "1.3", megabytes=3)
        assert {each.versions["scikit-learn"] for each in store.built(tmp_path)} == {"1.0", "1.1", "1.3"}
        held[1].release()

    def test_what_a_killed_worker_left_is_cleared(self, tmp_path):
        for left in ("runtime-unfinished", ".hosts/own@1"):
            (tmp_path / left).mkdir(parents=True)
        runtime, lease = self.obtain(tmp_path, "1.0")
        assert {*tmp_path.glob("runtime-*"), *tmp_path.glob(".hosts/*/")} == {runtime.folder, lease.folder}

    def test_the_command_builds_ahead_and_lists(self, tmp_path, capsys):
        config = Config(home=str(tmp_path))
        for words in (["scikit-learn==1.3.0"], []):
            command, flags = commands.parse(["runtime", *words])
            command.run(flags, config)
        ready, listed = capsys.readouterr().out.splitlines()
        assert "is ready" in ready
        assert "scikit-learn 1.3.0" in listed
