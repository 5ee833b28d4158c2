"""A whole table's run, from its plan to its file."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
import pyarrow as pa
from tqdm import tqdm

from explainers.methods.shap import ShapSettings
from models.errors import Refusal
from models.examination import described
from models.opening import Policy
from workspace.batch import cluster
from workspace.batch.chunks import Explainer
from workspace.batch.parts import gathering
from workspace.batch.source import Source, digest
from workspace.cache import environment
from workspace.tables.reading import Reading


def write_shapley_values(
    models: Sequence[Path],
    data: Path,
    out: Path,
    *,
    reading: Reading,
    settings: ShapSettings,
    policy: Policy,
    chunk_rows: int | None = None,
    scheduler: str | None = None,
) -> None:
    if out.is_dir() or (out.exists() and any(out.samefile(file) for file in (*models, data))):
        raise Refusal(f"{out} is a folder or one of the inputs. Choose another --out.")
    source, hashes = Source(data), {file.name: digest(file) for file in models}
    with ExitStack() as stack:
        client = stack.enter_context(cluster.connected(scheduler)) if scheduler else None
        explainer = stack.enter_context(closing(Explainer(models, policy)))
        plan = explainer.plan(source, reading, settings, chunk_rows)
        versions = {"runtime": described(explainer.loaded).libraries, "environment": environment()}
        firsts = range(0, plan.rows, plan.chunk_rows)
        parts = stack.enter_context(
            gathering(out, firsts, {"models": hashes, "data": digest(data), "plan": plan} | versions)
        )

        def size(first: int) -> int:
            return min(plan.chunk_rows, plan.rows - first)

        done = sum(size(first) for first in firsts if first in parts)
        bar = stack.enter_context(tqdm(total=plan.rows, initial=done, unit=" rows", mininterval=0.5))
        fixed = source.take(np.array(plan.fixed))
        chunks = ((first, chunk) for first, chunk in source.chunks(plan.chunk_rows) if first not in parts)

        def here(first: int, chunk: pa.Table) -> tuple[int, bytes]:
            return first, explainer.explain(
                plan, fixed, first, chunk, lambda share: bar.update(done + int(share * len(chunk)) - bar.n)
            )

        finished: Iterator[tuple[int, bytes]] = (
            cluster.explained(client, models, plan, fixed, chunks) if client else (here(*each) for each in chunks)
        )
        for first, content in finished:
            parts.add(first, content)
            done += size(first)
            bar.update(done - bar.n)
