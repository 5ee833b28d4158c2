"""Answer a worker's questions, one at a time."""

from __future__ import annotations

import importlib
import itertools
import warnings
from typing import IO, Any

from . import wire
from .errors import Refused, worded
from .predictor import Predictor
from .rows import Rows


class Session:
    """A question is `module.function` of this package.

    The function gets the predictor that the request names, then `rows` if any came, then the arguments.
    A predictor that it returns stays here, and the worker gets its handle and description.
    """

    def __init__(self) -> None:
        self.predictors: dict[int, Predictor] = {}
        self.handles = itertools.count()

    def answer(self, request: dict[str, Any]) -> Any:
        for handle in request.get("forget", ()):
            self.predictors.pop(handle, None)
        module, _, name = request["question"].rpartition(".")
        function = getattr(importlib.import_module("." + module, __package__), name)
        subjects: list[Any] = []
        if request.get("handle") is not None:
            subjects.append(self.predictors[request["handle"]])
        if request.get("columns") is not None:
            subjects.append(Rows(subjects[0], request["columns"]))
        answer = function(*subjects, **request["arguments"])
        if isinstance(answer, Predictor):
            handle = next(self.handles)
            self.predictors[handle] = answer
            return {"handle": handle, "description": answer.describe()}
        return answer

    def reply(self, request: dict[str, Any]) -> dict[str, Any]:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                return {"answer": self.answer(request)}
        except Refused as refusal:
            return {"error": str(refusal), **refusal.details}
        except MemoryError:
            return {"error": "The model needs more memory than it may use. The operator can raise the limit."}
        except (Exception, SystemExit) as error:  # the model's own code can raise anything
            return {"error": f"The model failed with {worded(error)}"}


def serve(requests: IO[bytes], replies: IO[bytes]) -> None:
    session = Session()
    while True:
        try:
            request = wire.receive(requests)
        except EOFError:
            return
        wire.send(replies, session.reply(request))
