"""An ONNX model: one tensor of all columns, one input for each column, or a tensor that is no table at all."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .errors import Refused
from .estimators import THREADS
from .formats.protobuf import every, integers
from .inputs import Input
from .opaque import Opaque

DTYPES = {"float": "float32", "double": "float64", "string": "object"}  # the others have numpy's names


class Onnx(Opaque):
    def __init__(self, path: str) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = THREADS
        options.log_severity_level = 4
        session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        super().__init__(session, _class_labels(Path(path).read_bytes()))
        self.name, self.path, self.slots = "ONNX model", path, session.get_inputs()
        if not self.slots or not all(slot.type.startswith("tensor(") for slot in self.slots):
            raise Refused("The ONNX model takes maps or sequences. Export it with tensors as its inputs.")
        self.shapes = [
            [size if isinstance(size, int) and size > 0 else None for size in slot.shape] for slot in self.slots
        ]
        self.tensor = self.shapes[0] if len(self.slots) == 1 and len(self.shapes[0]) == 4 else None
        # A lone vector of fixed length is one row.
        self.flat = len(self.slots) == 1 and len(self.shapes[0]) == 1 and (self.shapes[0][0] or 0) > 1
        self.batch = 1 if self.flat else next((shape[0] for shape in self.shapes if shape and shape[0]), None)

        outputs = session.get_outputs()
        numbers = [each for each in outputs if "float" in each.type or "double" in each.type]
        self.output = max(numbers or outputs, key=lambda each: "prob" in each.name.lower()).name
        self.label = next((each.name for each in outputs if each.type in ("tensor(int64)", "tensor(string)")), None)
        if len(numbers) > 1:
            self.notes.append(f"The model has several outputs. The one named {self.output} is explained.")

    def _widths(self) -> list[int | None]:
        rest = [shape if self.flat else shape[1:] for shape in self.shapes]
        widths = [None if None in sizes else int(np.prod(sizes)) for sizes in rest]  # type: ignore[arg-type]
        return [None] if self.shapes == [[]] else widths if len(widths) == 1 else [width or 1 for width in widths]

    def inputs(self) -> list[Input] | None:
        widths = self._widths()
        if self.tensor or None in widths:
            return None
        inputs = []
        for slot, width in zip(self.slots, widths):
            words = slot.type == "tensor(string)"
            kind = "number" if not words else "text" if widths == [1] else "category"
            name = slot.name if len(widths) > 1 and set(widths) == {1} else None
            inputs += [Input(name, kind, missing="" if words else np.nan) for _ in range(width or 0)]
        return inputs

    def run(self, tensors: list[np.ndarray], output: str | None = None) -> Any:
        """One output for these inputs, whose first axis is the rows, whatever batch size the model was fixed to."""
        rows, parts = len(tensors[0]), []
        for start in range(0, rows, self.batch or rows):
            taken = np.minimum(np.arange(start, start + self.batch), rows - 1) if self.batch else slice(None)
            feed = {slot.name: each[start if self.flat else taken] for slot, each in zip(self.slots, tensors)}
            (values,) = self.model.run([output or self.output], feed)
            if isinstance(values, list) and isinstance(values[0], dict):
                self.known_classes = self.known_classes or list(values[0])
                values = [[row[label] for label in self.known_classes] for row in values]
            elif isinstance(values, list):  # one block of classes for each target
                values = np.hstack(values)
            parts.append(np.reshape(values, (self.batch or rows, -1)))
        return np.concatenate(parts)[:rows]

    def _tensors(self, X: Any) -> list[np.ndarray]:
        frame = pd.DataFrame(X.toarray() if hasattr(X, "toarray") else X)
        tensors, start = [], 0
        for slot, shape, width in zip(self.slots, self.shapes, self._widths()):
            block = frame.iloc[:, start : start + (width or frame.shape[1])]
            start += block.shape[1]
            dtype = np.dtype(DTYPES.get(slot.type[7:-1], slot.type[7:-1]))
            if dtype.kind in "biu" and block.isna().any(axis=None):
                raise Refused(f"The model's input {slot.name} takes whole numbers, so it cannot take a missing value.")
            values = block.to_numpy(dtype) if dtype.kind != "O" else block.to_numpy(object).astype(str).astype(object)
            sizes = [size or -1 for size in shape[1:]] if shape and not self.flat else [-1]
            tensors.append(values.reshape(len(values), *sizes))
        return tensors

    def answer(self, X: Any) -> Any:
        if self.tensor:
            raise Refused(f"The model takes images of shape {self.tensor[1:]}, not the rows of a table.")
        return self.run(self._tensors(X))

    def decides_by_rule(self) -> bool:
        return not self.label

    def labels(self, X: Any) -> Any:
        return self.run(self._tensors(X), self.label) if self.label else super().labels(X)


def _class_labels(model: bytes) -> list[Any]:
    """From the last node that lists them. The numbers are those of onnx.proto: graph, node, attribute; name, values."""
    for attribute in reversed(every(memoryview(model), 7, 1, 5)):
        if bytes(every(attribute, 1)[0]).startswith(b"classlabels_"):
            labels = [bytes(label).decode() for label in every(attribute, 9)] or integers(every(attribute, 8))
            if labels:
                return labels
    return []
