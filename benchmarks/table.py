"""The lines of the table, and the check that goes before each."""

import os
import platform
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Line:
    work: str
    ours: float | None = None  # seconds
    peer: str = ""
    theirs: float | None = None
    target: float | None = None  # the ratio to reach
    check: str = ""  # how the answers compare, and anything else that a reader must know

    def markdown(self) -> str:
        ratio = self.theirs / self.ours if self.ours and self.theirs else None
        missed = ratio is not None and self.target is not None and ratio < self.target
        cells = (
            self.work,
            _duration(self.ours),
            ": ".join(filter(None, (self.peer, _duration(self.theirs)))),
            "" if ratio is None else f"{ratio:.1f}×" if ratio < 100 else f"{ratio:,.0f}×",
            "" if self.target is None else f"{self.target:g}×{' (missed)' if missed else ''}",
            self.check,
        )
        return f"| {' | '.join(cells)} |"


def markdown(lines: list[Line]) -> str:
    head = ["| Work | Whyboard | Peer | Ratio | Target | Check |", "|---|---|---|---|---|---|"]
    return "\n".join([*head, *(line.markdown() for line in lines)])


def machine() -> str:
    info = Path("/proc/cpuinfo")
    names = (
        [line.partition(":")[2].strip() for line in info.read_text().splitlines() if "model name" in line]
        if info.exists()
        else []
    )
    processor = names[0] if names else platform.machine()
    return f"{os.cpu_count()} cores ({processor}), {platform.system()}, Python {platform.python_version()}."


def gap(ours: Any, truth: Any) -> float:
    """The largest difference, as a share of the largest value."""
    ours, truth = np.asarray(ours, float), np.asarray(truth, float)
    assert ours.shape == truth.shape, f"the answers have shapes {ours.shape} and {truth.shape}"
    return float(np.abs(ours - truth).max() / np.abs(truth).max())


def agree(ours: Any, theirs: Any, tolerance: float = 1e-4) -> str:
    """Words for the table. A benchmark whose answers differ fails."""
    difference = gap(ours, theirs)
    assert difference <= tolerance, f"the answers differ by {difference:.2g}"
    return f"agree to {difference:.0e}" if difference else "equal"


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return (
        f"{seconds * 1000:.3g} ms"
        if seconds < 0.9995
        else f"{seconds:.3g} s"
        if seconds < 999.5
        else f"{seconds:,.0f} s"
    )
