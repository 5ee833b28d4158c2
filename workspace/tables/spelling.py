"""The ways in which people spell one name or value, and lists in messages."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, TypeVar

T = TypeVar("T", bound=Hashable)

# What pandas reads as missing, which is how most models came to see these cells in training.
MISSING_WORDS = frozenset(
    {"", "NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NaN", "nan", "-nan", "-NaN", "NULL", "null", "None", "NaT", "\\N"}
)
NUMBER = re.compile(r"\s*[-+−]?[.,]?\d[\d.,]*([eE][-+]?\d+)?\s*")


def relaxed(name: Any) -> str:
    """The same for spellings that differ in case, padding, or `_` for a space."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().replace("_", " ").split())


def letters(name: Any) -> str:
    """Also without punctuation, which boosters make people strip from names."""
    return re.sub(r"\W", "", relaxed(name))


def unambiguous(items: Iterable[T], key: Callable[[T], Hashable]) -> dict[Hashable, T]:
    """Items by their key, without those that share one."""
    keys = {item: key(item) for item in items}
    counts = Counter(keys.values())
    return {each: item for item, each in keys.items() if counts[each] == 1 and each not in (None, "")}


def listed(items: Sequence[Any], most: int = 6) -> str:
    shown = [quoted(item) if isinstance(item, str) else str(item) for item in items[:most]]
    if len(items) > most:
        return f"{', '.join(shown)} and {len(items) - most:,} more"
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def quoted(text: str) -> str:
    return f"“{text if len(text) <= 60 else text[:59] + '…'}”"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
