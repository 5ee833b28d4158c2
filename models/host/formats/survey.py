"""Tell each file's kind by its content, and read what it needs. This runs in Whyboard's own environment."""

from __future__ import annotations

import ast
import json
import mmap
import re
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import Refused
from . import boosters, protobuf
from .finding import Finding
from .pickles import read_pickle
from .unpacking import UNPACKED, Unpacker, zip_kind

MODELS = ("pickle", "skops", "xgboost", "lightgbm", "catboost", "catboost json", "onnx")
LARGEST_TEXT = 1 << 22
SIGNATURES = {
    "pickle": rb"\x80[\x02-\x05]|[(\]}][(\]}lpdq\d\n]*(c[\w.]+\n\w+\n|[SV]|X.\0\0\0)|c[\w.]+\n\w+\n[pq(]",
    "catboost": rb"CBM1",
    "lightgbm": boosters.LIGHTGBM.pattern,
    "xgboost": rb'\{\s*"learner"|\{(L\0{7}|[iU])\x07learner|' + boosters.XGBOOST_BINARY.pattern,
    "catboost json": rb'\{\s*"(ctr_data|features_info)"',
    "onnx": rb"\x08[\x01-\x20][\x12\x1a\x22\x28\x32\x3a\x42]",
    "zip": rb"PK\x03\x04",
    "dump": rb'booster\[0\]|\[\s*\{\s*"nodeid"|\{\s*"name":\s*"tree",\s*"version"',
    "pointer": rb"version https://git-lfs",
    "web page": rb"\s*<(!DOCTYPE html|!doctype html|html)",
    "PMML": rb".{0,400}<PMML",
    "Keras": rb"\x89HDF",
    "R": rb"RD[XA]\d\n|X\n\0\0\0[\x02\x03]",
    "table": rb"PAR1|\xd0\xcf\x11\xe0",
    "array": rb"\x93NUMPY",
}
CONVERT = "Export it to ONNX, or add a .py file whose predict(frame) runs it."
COMPLAINTS = {
    "empty": "is empty. Save and upload it again.",
    "dump": "is a dump of the trees, which no library loads again. Save the model with save_model().",
    "pointer": "is only a Git LFS pointer. Fetch the real file with `git lfs pull`.",
    "web page": "is a web page, not the model that it shows. Download the raw file.",
    "table": "is a table, not a model. Upload it as the data.",
    **{
        kind: f"is a model saved by {kind}, which Whyboard does not read. {CONVERT}"
        for kind in ("Keras", "PyTorch", "R")
    },
    "PMML": f"is a PMML model, which Whyboard does not read. {CONVERT}",
}
UNKNOWN = (
    "is not a model that Whyboard knows. It reads pickle, joblib, cloudpickle, dill, skops, XGBoost, LightGBM, "
    "CatBoost, ONNX and MLflow files."
)


def survey(folder: str, names: list[str]) -> list[dict[str, Any]]:
    root = Path(folder)
    unpacker = Unpacker(root)
    findings = [_read(name, path, root) for upload in names for name, path in unpacker.contents(upload, root / upload)]
    _check(findings, names)
    plain = [vars(finding) for finding in findings]
    return [{key: sorted(value) if isinstance(value, set) else value for key, value in each.items()} for each in plain]


def _check(findings: list[Finding], uploads: list[str]) -> None:
    if any("predict" in finding.marks for finding in findings):
        return  # the script reads the other files in its own way
    has_model = any(finding.kind in MODELS for finding in findings)
    for finding in findings:
        # Beside a model, an unreadable upload may be its scaler, which must not be left out.
        packed = finding.path.startswith(UNPACKED) and finding.name not in uploads
        harmless = finding.kind in ("table", "dump") or (packed and finding.kind != "pointer")
        if finding.kind in (*COMPLAINTS, "unknown") and not (has_model and harmless):
            raise Refused(f"{finding.name} {COMPLAINTS.get(finding.kind, UNKNOWN)}")
    if has_model:
        return
    kinds = {finding.kind: finding.name for finding in findings}
    if "mlflow" in kinds:
        raise Refused(f"{kinds['mlflow']} only describes a model. Upload the whole MLflow folder, with the model file.")
    if "script" in kinds:
        raise Refused(f"{kinds['script']} defines no predict(frame), and no model file came with it.")
    raise Refused(f"{', '.join(uploads)} {UNKNOWN}")


def _read(name: str, path: Path, root: Path) -> Finding:
    finding = Finding(name, path.relative_to(root).as_posix(), "empty", path.stat().st_size)
    if not finding.size:
        finding.kind = "text" if name.endswith(".py") else "empty"
        return finding
    with path.open("rb") as file:
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    head = content[:4096]
    finding.kind = next((kind for kind, magic in SIGNATURES.items() if re.match(magic, head, re.DOTALL)), "text")
    try:
        _read_content(content, path, finding)
    except (Refused, MemoryError):
        raise
    except Exception as error:
        if finding.kind == "pickle" and not head.startswith(b"\x80") and len(finding.imports) < 2:
            finding.kind = "unknown"  # the oldest pickles have no sure signature
            return finding
        raise Refused(f"{name} starts as a {finding.kind} file but is cut short or damaged. Save it again.") from error
    return finding


def _read_content(content: Any, path: Path, finding: Finding) -> None:
    if finding.kind == "zip":
        finding.kind = zip_kind(path) or "unknown"
    if finding.kind == "pickle":
        if content[2:14] == b"\x8a\x0al\xfc\x9cF\xf9 j\xa8P\x19":  # the number that torch.save once began with
            finding.kind = "PyTorch"
        else:
            read_pickle(path, finding)
    elif finding.kind == "skops":
        _read_skops(path, finding)
    elif finding.kind == "text":
        _read_text(content[:LARGEST_TEXT], finding)
    elif finding.kind == "onnx":
        (_,) = protobuf.every(memoryview(content), 7)  # its graph
        finding.imports.add("onnxruntime")
    elif finding.kind in MODELS:
        library = finding.kind.split()[0]
        finding.imports.add(library)
        finding.marks.add(f"{library} file")
        getattr(boosters, f"read_{library}")(content, finding)
        if boosters.cut_short(content, finding):
            raise EOFError


def _read_skops(path: Path, finding: Finding) -> None:
    def visit(node: dict[str, Any]) -> Any:
        if isinstance(node.get("__module__"), str):
            finding.imports.add(f"{node['__module__']}:{node['__class__']}")
        if "_sklearn_version" in node:
            finding.versions["sklearn"] = json.loads(node["_sklearn_version"]["content"])
        if node.get("__class__") in ("bytes", "bytearray") and "file" in node:
            boosters.read_xgboost(archive.read(node["file"]), finding)
        if node.get("__class__") == "str" and isinstance(node.get("content"), str):
            boosters.read_lightgbm(node["content"][1:40].replace("\\n", "\n").encode(), finding)
        return node

    with zipfile.ZipFile(path) as archive:
        schema = json.loads(archive.read("schema.json"), object_hook=visit)
    finding.imports.add("skops")
    finding.versions["skops"] = schema["_skops_version"]


def _read_text(content: bytes, finding: Finding) -> None:
    text = content.decode("utf-8-sig", errors="replace")
    if finding.name.endswith(".py"):
        _read_script(content, finding)
    elif "\0" in text:
        finding.kind = "unknown"
    elif re.search(r"^flavors:", text, re.MULTILINE):
        _read_mlflow(text, finding)
    elif re.match(r'\s*[\[{]\s*"', text):
        finding.kind = "json"
    elif pins := re.findall(r"^[\s-]*([\w-]+)==([\w.]+)\s*(?:[#;].*)?$", text, re.MULTILINE):
        finding.kind, finding.versions = "requirements", dict(pins)
    elif re.search(r"\.[ct]sv(\.gz)?$", finding.name.lower()):
        finding.kind = "table"


def _read_script(source: bytes, finding: Finding) -> None:
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError) as error:
        raise Refused(f"{finding.name} is not valid Python: {error}") from error
    finding.kind = "script"
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            finding.imports.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            finding.imports.add(node.module)
    for node in tree.body:
        if isinstance(node, ast.FunctionDef) and node.name == "predict":
            takes = len(node.args.posonlyargs) + len(node.args.args)
            if takes - len(node.args.defaults) <= 1 <= takes:
                finding.marks.add("predict")


def _read_mlflow(text: str, finding: Finding) -> None:
    import yaml

    finding.kind = "mlflow"
    model = yaml.load(text, yaml.BaseLoader)  # all text, so that 1.10 stays 1.10
    keys = {"sklearn": "sklearn", "xgboost": "xgb", "lightgbm": "lgb", "catboost": "catboost"}
    for library, key in keys.items():
        with suppress(KeyError):
            finding.versions[library] = model["flavors"][library][f"{key}_version"]
    with suppress(KeyError):
        finding.pythons = [".".join(model["flavors"]["python_function"]["python_version"].split(".")[:2])]
    with suppress(KeyError, TypeError, ValueError):
        finding.columns = [str(column["name"]) for column in json.loads(model["signature"]["inputs"])]
