"""Open Whyboard on a model that is in memory. The app runs in a process of its own, which ends with this one."""

import http.client
import json
import os
import secrets
import subprocess
import sys
import tempfile
import webbrowser
from contextlib import ExitStack, closing
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

from whyboard.launch import APPLICATION

_token = secrets.token_urlsafe(24)  # of this interpreter alone, since a notebook's output is saved and passed on
_boards: list["Board"] = []


class Board:
    """A running app. In a notebook it shows as a link."""

    def __init__(self, process: subprocess.Popen[str], address: str) -> None:
        self._process, self._place = process, urlsplit(address)
        self.url, self.project = f"{address}&token={_token}", parse_qs(self._place.query)["project"][0]

    def result(self, method: str, **settings: Any) -> dict[str, Any]:
        """One method's result, as the API gives it."""
        with closing(http.client.HTTPConnection(self._place.netloc)) as connection:
            headers = {"Authorization": f"Bearer {_token}"}
            connection.request("POST", f"/api/projects/{self.project}/{method}", json.dumps(settings), headers)
            reply = connection.getresponse()
            answer = json.load(reply)
        if reply.status != 200:
            raise ValueError(answer["error"])
        return answer

    def close(self) -> None:
        if self._process.poll() is None:
            self._process.terminate()
            self._process.communicate()

    def __repr__(self) -> str:
        return f"Whyboard is at {self.url}"

    def _repr_html_(self) -> str:
        return f'<a href="{escape(self.url)}" target="_blank">Open Whyboard</a>'


def show(model: Any, X: Any, y: Any = None, *, port: int = 0, browser: bool = True) -> Board:
    """Open the app on a fitted model, or a function of a frame, with rows `X` and their true outcomes `y`.

    The model runs under this interpreter. Both are saved as a project. A second call replaces the first app, whose
    project stays in the list. Raises ValueError if the model cannot predict the rows.
    """
    table, targets = _table(model, X, y)
    with tempfile.TemporaryDirectory(prefix="whyboard-") as folder:
        name = "".join(filter(str.isalnum, getattr(model, "__name__", type(model).__name__)))
        files = Path(folder, f"{name}.pkl"), Path(folder, "rows.parquet")
        files[0].write_bytes(_pickled(model))
        table.to_parquet(files[1], index=False)
        port = port or next((board._place.port or 0 for board in _boards if board._process.poll() is None), 0)
        while _boards:
            _boards.pop().close()
        reading = json.dumps({"target": targets})
        command = [sys.executable, APPLICATION / "app.py", *files, "--reading", reading, "--notebook", sys.executable]
        process = subprocess.Popen(
            [*map(str, command), "--host", "127.0.0.1", "--port", str(port), "--no-browser"],
            env=os.environ | {"WHYBOARD_TOKEN": _token, "WHYBOARD_URL": ""},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,  # so that interrupting a cell does not stop it
        )
        assert process.stdout
        if not (line := process.stdout.readline()):
            raise RuntimeError(f"Whyboard did not start (exit status {process.wait()}); its reason is on stderr.")
    _boards.append(board := Board(process, line.split()[-1]))
    try:
        board.result("profile")
    except ValueError as error:
        raise ValueError(f"{error} The check screen may mend it: {board.url.replace('/overview', '/check')}") from None
    if browser:
        webbrowser.open(board.url)
    return board


def _table(model: Any, X: Any, y: Any) -> tuple[Any, list[str]]:
    """Features and outcomes side by side, matched by position as in `fit`; and the outcomes' columns."""
    import pandas as pd

    table = X.to_pandas() if hasattr(X, "to_pandas") else pd.DataFrame(X.toarray() if hasattr(X, "toarray") else X)
    if isinstance(table.columns, pd.RangeIndex):
        table = table.set_axis(getattr(model, "feature_names_in_", [f"x{j}" for j in table.columns]), axis=1)
    table = table.rename(columns=str).reset_index(drop=True)
    if y is None:
        return table, []
    outcomes = pd.DataFrame(y).reset_index(drop=True)
    if len(outcomes) != len(table):
        raise ValueError(f"X has {len(table):,} rows, and y has {len(outcomes):,}.")
    names = [name if isinstance(name, str) else f"target {name or ''}".strip() for name in outcomes.columns]
    names = [f"{name} (target)" if name in table else name for name in names]
    return pd.concat([table, outcomes.set_axis(names, axis=1)], axis=1), names


def _pickled(model: Any) -> bytes:
    """The model's process can read only installed libraries, so the caller's own modules go into the file."""
    import site
    import sysconfig

    import cloudpickle

    installed = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages(), __file__]
    with ExitStack() as stack:
        for name, module in list(sys.modules.items()):
            file = Path(vars(module).get("__file__") or "") if hasattr(module, "__dict__") else Path()
            own = file.suffix == ".py" and not any(map(file.is_relative_to, installed))
            if own and name == module.__name__ and name not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        return cloudpickle.dumps(model)
