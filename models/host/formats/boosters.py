"""The releases that boosters write into their models, whether these stand alone or inside a pickle."""

from __future__ import annotations

import re
from typing import Any

from .finding import Finding

XGBOOST_BINARY = re.compile(rb"(binf)?.{136}.\0{7}(reg|binary|multi|rank|count|survival):", re.DOTALL)
LIGHTGBM = re.compile(rb"(?:\xef\xbb\xbf)?tree\r?\nversion=(v\d)")
JSON_VERSION = re.compile(rb'"version":\s*\[\s*(\d+),\s*(\d+),\s*(\d+)\s*\]')
UBJSON_VERSION = re.compile(rb"version\[(?:#L\0{7}\x03)?[iU](.)[iU](.)[iU](.)", re.DOTALL)


def read_xgboost(content: Any, finding: Finding) -> None:
    tail = bytes(content[-4096:])
    as_text, as_bytes = JSON_VERSION.findall(tail), UBJSON_VERSION.findall(tail)
    if as_text or as_bytes:
        numbers = map(int, as_text[-1]) if as_text else map(ord, as_bytes[-1])
        finding.versions["xgboost"] = ".".join(map(str, numbers))
    elif XGBOOST_BINARY.match(content):
        finding.marks.add(f"xgboost binary in {finding.kind}")


def read_lightgbm(content: Any, finding: Finding) -> None:
    found = LIGHTGBM.match(content)
    if found:
        finding.marks.add(f"lightgbm {found.group(1).decode()} in {finding.kind}")


def read_catboost(content: Any, finding: Finding) -> None:
    found = re.search(rb"Branch: (?:refs/)?tags/v(\d+(?:\.\d+)+)", content)
    if found:
        finding.versions["catboost"] = found.group(1).decode()


def cut_short(content: Any, finding: Finding) -> bool:
    """For a file that stands alone. LightGBM would read the trees that are there, and predict without the rest."""
    if finding.kind == "lightgbm":
        ends = max(content.rfind(b"end of trees"), content.rfind(b"feature importances"))
        return ends < 0 or content.rfind(b"\nparameters:") > content.rfind(b"end of parameters")
    if finding.kind == "catboost":
        return int.from_bytes(content[4:8], "little") + 8 > len(content)
    return finding.kind == "xgboost" and not finding.versions and not XGBOOST_BINARY.match(content)
