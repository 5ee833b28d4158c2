"""The work on one chunk, which is the same here and on a cluster."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from msgspec import Struct
from msgspec.structs import replace

from explainers.dataset import Dataset
from explainers.methods.shap import Shap, ShapSettings
from explainers.registry import method_for
from explainers.study import Study
from models.errors import Refusal
from models.examination import described
from models.opening import Opening, Policy
from models.process import start
from models.protocol import Model
from workspace.batch.source import Source, as_bytes
from workspace.tables import files
from workspace.tables.opening import open_cells
from workspace.tables.reading import Reading

FIRST_LOOK = 2000  # rows that decide how the table is read
MOST_BACKGROUND = 100_000
QUICK_VALUES, QUICK_ROWS, SLOW_ROWS = 1 << 21, 50_000, 500  # a chunk's size, with a kernel and without


class Plan(Struct, frozen=True, kw_only=True):
    """All that the numbers depend on, but for the files."""

    version: int
    rows: int
    chunk_rows: int
    reading: Reading
    features: tuple[str, ...]
    settings: ShapSettings  # with the background as positions
    fixed: tuple[int, ...]  # the rows that go with every chunk: the background, and those of the first look


@dataclass(eq=False)
class Window(Dataset):
    """Some rows of a long table under their own positions, on which each row's random seed depends."""

    positions: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    total: int = 0

    def __len__(self) -> int:
        return self.total

    def take(self, rows: Sequence[int] | np.ndarray) -> pd.DataFrame:
        return self.frame.take(self.positions.searchsorted(rows)).reset_index(drop=True)


class Explainer:
    """Keeps the model's host from one chunk to the next. Its files are the operator's own, and so trusted."""

    def __init__(self, models: Sequence[Path], policy: Policy) -> None:
        self.host, self.loaded = start(models, Opening(trusted=True), policy, lambda doing: None)

    def close(self) -> None:
        self.host.close()

    def plan(self, source: Source, reading: Reading, settings: ShapSettings, chunk_rows: int | None) -> Plan:
        _check(source, reading, settings)
        looked_at = np.union1d([0], source.drawn(FIRST_LOOK, 0))
        study = self._study(source.take(looked_at), looked_at, reading)
        given = settings.background
        trial = study.result(replace(settings, rows=(0,), background=len(given) if isinstance(given, tuple) else given))
        count = min(given, source.rows) if isinstance(given, int) else len(trial.background)
        background = given if isinstance(given, tuple) else tuple(source.drawn(count, settings.seed).tolist())

        data, report = study.data, study.data.report
        columns = None if report.named else tuple(match.column for match in report.matches if match.column)
        quick = min(max(QUICK_VALUES // trial.values.size, SLOW_ROWS), QUICK_ROWS)
        return Plan(
            version=method_for(settings).version,
            rows=source.rows,
            chunk_rows=chunk_rows or (quick if trial.algorithm in ("tree", "linear") else SLOW_ROWS),
            reading=replace(reading, target=data.target_columns, id_column=data.id_column or "", features=columns),
            features=data.names,
            settings=replace(settings, background=background),
            fixed=tuple(np.union1d(looked_at, background).tolist()),
        )

    def explain(
        self, plan: Plan, fixed: pa.Table, first: int, chunk: pa.Table, progress: Callable[[float], object] = float
    ) -> bytes:
        """The chunk's lines of the output, as Parquet."""
        if plan.version != method_for(plan.settings).version:
            raise Refusal("A worker has another version of Whyboard. Install the same one everywhere.")
        rows = np.arange(first, first + len(chunk))
        positions, order = np.unique(np.concatenate([plan.fixed, rows]), return_index=True)
        table = pa.concat_tables([fixed, chunk]).take(order)
        study = self._study(table, positions, plan.reading)
        if extra := [
            each.source for each in study.data.report.dummies if each.folded and each.source not in plan.features
        ]:
            study = self._study(table, positions, replace(plan.reading, unfolded=(*plan.reading.unfolded, *extra)))
        if study.data.names != plan.features:
            odd = sorted(set(plan.features) - set(study.data.names))
            raise Refusal(
                f"Rows {first:,} to {rows[-1]:,} are unlike the others: the dummies of {', '.join(odd)} overlap there. "
                f"Keep them apart with --reading '{msgspec.json.encode({'unfolded': odd}).decode()}'."
            )
        window = Window(study.data.frame, study.data.extras, positions=positions, total=plan.rows)
        shap = _Watched(study.model, window, progress).result(replace(plan.settings, rows=tuple(rows.tolist())))
        if shap.caveats:
            raise Refusal(f"Rows {first:,} to {rows[-1]:,}: {shap.caveats[0].text}")
        return as_bytes(_lines(shap, chunk, plan.reading.id_column))

    def _study(self, table: pa.Table, positions: np.ndarray, reading: Reading) -> Study:
        description = described(self.loaded)
        with tempfile.TemporaryDirectory(prefix="whyboard-") as folder:
            pq.write_table(table, path := Path(folder, "rows.parquet"), compression="none")
            cells = files.read(path, reading, description.inputs or ())
        cells.lines = positions + 1  # so that a message names the rows of the whole file
        return Study(*open_cells(cells, description, self.host, self.loaded, lambda: None))


class _Watched(Study):
    def __init__(self, model: Model, data: Dataset, tell: Callable[[float], object]) -> None:
        super().__init__(model, data)
        self.tell = tell

    def progress(self, share: float, doing: str = "") -> None:
        self.tell(share)


def _check(source: Source, reading: Reading, settings: ShapSettings) -> None:
    background = settings.background
    if settings.rows is not None or settings.limit is not None or settings.changes or reading.leave_out_rows:
        raise Refusal("With --out, every row is explained. Leave out `rows`, `limit`, `changes` and `leave_out_rows`.")
    if not isinstance(background, int | tuple | None):
        raise Refusal("With --out, `background` is a count or a list of positions.")
    if (len(background) if isinstance(background, tuple) else min(background or 0, source.rows)) > MOST_BACKGROUND:
        raise Refusal(f"The background is limited to {MOST_BACKGROUND:,} rows.")
    if isinstance(background, tuple) and not (background and 0 <= min(background) <= max(background) < source.rows):
        raise Refusal(f"`background` must list rows of the table, which has rows 0 to {source.rows - 1}.")


def _lines(shap: Shap, chunk: pa.Table, id_column: str | None) -> pa.Table:
    """One for each row and output."""
    rows, outputs = shap.predictions.shape
    columns = {"row": shap.rows.repeat(outputs)}
    if id_column in chunk.column_names:
        columns["id"] = chunk.column(id_column).take(np.arange(rows).repeat(outputs))
    columns |= {
        "output": pa.array(shap.outputs).take(np.tile(np.arange(outputs), rows)),
        "prediction": shap.predictions.ravel(),
        "base": np.tile(shap.base, rows),
    }
    for prefix, values in (("shap", shap.values), ("stderr", shap.stderr)):
        if values is not None:
            columns |= {f"{prefix}:{name}": values[:, j].ravel() for j, name in enumerate(shap.features)}
    return pa.table(columns, metadata={"algorithm": shap.algorithm})
