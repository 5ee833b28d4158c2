import os
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress

import joblib
import msgspec
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier

from explainers.methods.shap import ShapSettings
from models.errors import Refusal
from tests.serving import ROOT
from tests.sharing.scenes import FEATURES, fitted, free_port, rows, until
from tests.studies import study_of
from workspace.batch.chunks import Explainer
from workspace.batch.running import write_shapley_values
from workspace.batch.source import Source
from workspace.config import Config
from workspace.tables.reading import Reading

SAMPLED = ShapSettings(algorithm="sampled", background=6, walks=2, seed=3)
COLUMNS = [f"shap:{name}" for name in FEATURES]


class Run:
    def __init__(self, folder, model, table):
        self.folder, self.model, self.table, self.out = folder, model, table, folder / "out.parquet"
        joblib.dump(model, folder / "model.joblib")
        table.to_parquet(folder / "rows.parquet", row_group_size=170)

    def __call__(self, settings, **options):
        files, policy = (
            ([self.folder / "model.joblib"], self.folder / "rows.parquet"),
            Config(home=str(self.folder)).policy,
        )
        write_shapley_values(*files, self.out, reading=Reading(), settings=settings, policy=policy, **options)
        return pd.read_parquet(self.out)

    def check(self, written, settings):
        """Against the values of the whole table at once, and against the model itself."""
        X = self.table[FEATURES]
        whole = study_of(self.model, X).result(msgspec.structs.replace(settings, rows=tuple(range(len(X)))))
        assert written["id"].tolist() == self.table["id"].repeat(2).tolist()
        assert written["output"].tolist() == ["granted", "refused"] * len(X)
        np.testing.assert_allclose(written[COLUMNS], whole.values.transpose(0, 2, 1).reshape(-1, 3), atol=1e-12)
        totals = written["base"] + written[COLUMNS].sum(axis=1)
        np.testing.assert_allclose(totals, self.model.predict_proba(X).ravel(), atol=1e-9)


def test_an_interrupted_run_goes_on_and_gives_the_whole_tables_values(tmp_path, monkeypatch):
    table = rows(2500).sort_values("town", ignore_index=True)  # so that chunks hold different levels
    run, started = Run(tmp_path, fitted(RandomForestClassifier(5, max_depth=5, random_state=0)), table), []
    explain = Explainer.explain

    def failing_once(self, plan, fixed, first, *more):
        started.append(first)
        if started == [0, 900]:
            raise KeyboardInterrupt
        return explain(self, plan, fixed, first, *more)

    monkeypatch.setattr(Explainer, "explain", failing_once)
    with pytest.raises(KeyboardInterrupt):
        run(ShapSettings(), chunk_rows=900)
    assert not run.out.exists()
    with pytest.raises(Refusal, match="other files, settings or versions"):
        run(ShapSettings(seed=1), chunk_rows=900)
    run.check(run(ShapSettings(), chunk_rows=900), ShapSettings())
    assert started == [0, 900, 900, 1800] and not list(tmp_path.glob("*.parts"))


def test_a_row_that_the_model_rejects_is_named_by_its_place_in_the_whole_file(tmp_path):
    table = rows(5000)
    Run(tmp_path, fitted(), table)
    late = np.setdiff1d(np.arange(4000, 5000), Source(tmp_path / "rows.parquet").drawn(2000, 0))[0]
    table.loc[late, "debt"] = np.nan
    with pytest.raises(Refusal, match=f"row {late + 1:,} of the file|row {late + 1} of the file"):
        Run(tmp_path, fitted(), table)(ShapSettings(scale="link"), chunk_rows=2500)


def test_chunks_are_even_whatever_the_row_groups(tmp_path):
    rows(1000).to_parquet(tmp_path / "rows.parquet", row_group_size=170)
    source = Source(tmp_path / "rows.parquet")
    assert [(first, len(chunk)) for first, chunk in source.chunks(300)] == [
        (0, 300),
        (300, 300),
        (600, 300),
        (900, 100),
    ]
    assert source.take(np.array([0, 170, 999]))["id"].to_pylist() == ["case-0", "case-170", "case-999"]
    rows().to_csv(tmp_path / "rows.csv")
    with pytest.raises(Refusal, match="Parquet"):
        Source(tmp_path / "rows.csv")


@contextmanager
def process(folder, *words, **variables):
    folder.mkdir(exist_ok=True)
    env = os.environ | {"WHYBOARD_HOME": str(folder), "DASK_TEMPORARY_DIRECTORY": str(folder)} | variables
    with subprocess.Popen([sys.executable, *map(str, words)], cwd=folder, env=env, start_new_session=True) as started:
        try:
            yield started
        finally:
            with suppress(ProcessLookupError):
                os.killpg(started.pid, signal.SIGKILL)


def test_a_cluster_gives_the_local_numbers_though_a_worker_is_killed(tmp_path):
    distributed = pytest.importorskip("distributed")
    run, port = Run(tmp_path, fitted(KNeighborsClassifier()), rows(600)), free_port()
    address, quiet = (
        f"tcp://127.0.0.1:{port}",
        ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"),
    )
    with ExitStack() as stack:
        stack.enter_context(process(tmp_path / "s", "-m", "distributed.cli.dask_scheduler", "--port", port, *quiet))
        work = ("-m", "distributed.cli.dask_worker", address, "--nthreads", 1, "--no-nanny", *quiet)
        workers = [
            stack.enter_context(process(tmp_path / name, *work, "--name", name, PYTHONPATH=str(ROOT))) for name in "ab"
        ]
        watcher = stack.enter_context(distributed.Client(address, timeout=240, set_as_default=False))
        watcher.wait_for_workers(2)
        files = ("--model", tmp_path / "model.joblib", "--data", tmp_path / "rows.parquet", "--out", run.out)
        options = ("--settings", msgspec.json.encode(SAMPLED).decode(), "--chunk-rows", 50, "--scheduler", address)
        command = stack.enter_context(process(tmp_path / "c", ROOT / "app.py", "explain", "shap", *files, *options))

        until(lambda: command.poll() is not None or list(tmp_path.glob("*.parts/*.parquet")))
        assert len(list(tmp_path.glob("*.parts/*.parquet"))) in range(1, 12)
        workers[0].kill()
        assert command.wait(240) == 0
    on_cluster = pd.read_parquet(run.out)
    run.check(on_cluster, SAMPLED)
    pd.testing.assert_frame_equal(on_cluster, run(SAMPLED, chunk_rows=400), atol=1e-12)
