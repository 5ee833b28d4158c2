"""The .py files beside a model: the classes and functions that a pickle lacks, or a whole predict(frame)."""

from __future__ import annotations

import ast
import importlib.util
import os
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from .errors import Refused, worded
from .formats.finding import Finding

DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef)
NOT_THE_AUTHORS = ("__builtin__", "copy_reg")  # Python 2's names, which old protocols still write


class Scripts:
    """A pickle looks for its author's symbols where they were defined, often in `__main__`. They are put there."""

    def __init__(self, files: list[Finding]) -> None:
        self.files = [file for file in files if file.kind == "script"]
        self.predicting = [file for file in self.files if "predict" in file.marks]
        self.modules: dict[str, ModuleType] = {}
        self.notes: list[str] = []
        symbols = sorted({symbol for file in files if file.kind != "script" for symbol in file.imports})
        self.dilled = any(symbol.startswith("dill.") for symbol in symbols)
        self.wanted = [symbol.split(":") for symbol in symbols if symbol.count(":") == 1 and _absent(symbol)]

        sys.path += sorted({str(Path(file.path).parent) for file in self.files})  # so that they can import each other
        sys.modules["__main__"] = self._stand_in("__main__")
        stems = {Path(file.path).stem for file in self.files}
        for module, _ in self.wanted:
            parts = module.split(".")
            for name in (".".join(parts[:count]) for count in range(1, len(parts) + 1)):
                if name not in sys.modules and not (name in stems and self.predicting):
                    sys.modules[name] = self._stand_in(name)

    def _stand_in(self, name: str) -> ModuleType:
        def look_up(symbol: str) -> Any:
            # The file of the same name first, in case two define the symbol.
            for file in sorted(self.files, key=lambda file: Path(file.path).stem != name.rpartition(".")[2]):
                if not symbol.startswith("__") and symbol in vars(self._module(file)):
                    return vars(self._module(file))[symbol]
            raise AttributeError(f"no uploaded .py file defines {symbol}")

        module = ModuleType(name)
        vars(module).update(__getattr__=look_up, __path__=[])
        return module

    def supply(self) -> None:
        """Refuses, naming them all, when symbols are lacking."""
        for file in self.files if self.dilled else ():  # dill's functions read their globals from `__main__`
            shared = {name: value for name, value in vars(self._module(file)).items() if not name.startswith("__")}
            vars(sys.modules["__main__"]).update(shared)
        lacking = [
            (module, name) for module, name in self.wanted if not hasattr(sys.modules[module], name.split(".")[0])
        ]
        if not lacking:
            return
        listed = ", ".join(f"{name} (from {module})" for module, name in lacking[:8]) + " and more" * (len(lacking) > 8)
        them = "it" if len(lacking) == 1 else "them"
        message = f"The model needs {listed}, which the file does not hold. Upload a .py file that defines {them}."
        if any(module != "__main__" for module, _ in lacking):
            message += (
                " If that is a library, Whyboard does not install it: the operator can name an interpreter that has it."
            )
        raise Refused(" ".join([message, *self.notes]))

    def run_predicting(self) -> ModuleType:
        if len(self.predicting) > 1:
            names = " and ".join(file.name for file in self.predicting)
            raise Refused(f"{names} each define predict(frame). Upload only one of them.")
        os.chdir(Path(self.predicting[0].path).parent)
        return self._module(self.predicting[0])

    def _module(self, file: Finding) -> ModuleType:
        if file.name not in self.modules:
            name = Path(file.path).stem
            self.modules[file.name] = module = ModuleType(name if name not in sys.modules else f"uploaded_{name}")
            module.__file__ = file.path
            sys.modules[module.__name__] = module
            self._run(file, module)
        return self.modules[file.name]

    def _run(self, file: Finding, module: ModuleType) -> None:
        """People upload the script that trained the model. Once it misses its data, only its definitions are run."""
        source = Path(file.path).read_bytes()
        try:
            statements = ast.parse(source, file.name).body
        except SyntaxError as error:
            raise Refused(f"{file.name} is not valid Python {sys.version.split()[0]}: {error}") from error
        flags, stopped = 0, False
        for statement in statements:
            if stopped and not _defines(statement):
                continue
            try:
                code = compile(ast.Module([statement], []), file.name, "exec", flags, dont_inherit=True)
                flags |= code.co_flags & annotations.compiler_flag
                exec(code, vars(module))
            except (Exception, SystemExit) as error:
                failure = f"{file.name} failed at line {statement.lineno} with {worded(error).rstrip('.')}."
                if "predict" in file.marks:
                    raise Refused(failure) from error
                if not stopped and not isinstance(statement, DEFINITIONS):
                    stopped = True
                    self.notes.append(f"{failure} After that line only its definitions were run.")
                elif isinstance(statement, (ast.FunctionDef, ast.ClassDef)):
                    self.notes.append(failure)


def _defines(statement: ast.stmt) -> bool:
    if isinstance(statement, (ast.Assign, ast.AnnAssign, ast.AugAssign)):
        return not any(isinstance(node, ast.Call) for node in ast.walk(statement))
    return isinstance(statement, DEFINITIONS)


def _absent(symbol: str) -> bool:
    top = symbol.partition(":")[0].partition(".")[0]
    if top == "__main__":
        return symbol != "__main__:__dict__"
    # Compiled parts of a library, such as scikit-learn's `_loss`, take a top-level name once it is imported.
    return (
        bool(top)
        and top not in (*NOT_THE_AUTHORS, "_loss")
        and top not in sys.modules
        and not importlib.util.find_spec(top)
    )
