"""What reading one file has shown."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass
class Finding:
    name: str  # as the user knows the file
    path: str  # unpacked, within the model's folder
    kind: str
    size: int = 0
    objects: int = 1  # pickles, one after another
    imports: set[str] = field(default_factory=set)  # "module" or "module:symbol"
    versions: dict[str, str] = field(default_factory=dict)  # by module or distribution, as the file names them
    marks: set[str] = field(default_factory=set)  # traits that only some releases write
    pythons: list[str] | None = None  # those that can run its compiled functions, if it holds any
    columns: list[str] | None = None  # from an MLflow signature
