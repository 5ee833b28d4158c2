"""The one list of methods."""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, Generic, TypeVar

import msgspec
from msgspec import Meta, Struct

from models.errors import Refusal

if TYPE_CHECKING:
    from explainers.study import Study

Seed = Annotated[int, Meta(ge=0, lt=1 << 32)]
Output = int | str | None  # a class or output, by position or name; by default the positive class or the first


class Caveat(Struct, frozen=True):
    code: str
    text: str


class Result(Struct, frozen=True, kw_only=True):
    """Fields hold plain values, structs and numeric arrays."""

    caveats: tuple[Caveat, ...] = ()


R = TypeVar("R", bound=Result)
Function = TypeVar("Function", bound=Callable[..., Result])


class Settings(Struct, Generic[R], frozen=True, forbid_unknown_fields=True):
    """All that a result depends on, besides the model and the table."""


@dataclass(frozen=True)
class Method:
    name: str
    version: int
    settings: type[Settings]
    result: type[Result]
    function: Callable[[Study, Any], Result]

    def parse(self, fields: Any) -> Settings:
        try:
            return msgspec.convert(fields, self.settings)
        except msgspec.ValidationError as error:
            known = ", ".join(self.settings.__struct_fields__) or "none"
            raise Refusal(f"The settings for {self.name} are not valid: {error}. Its settings: {known}.") from error


_registered: dict[type[Settings], Method] = {}


def method(name: str, version: int = 1) -> Callable[[Function], Function]:
    """Register `function(study, settings) -> result`. Raise `version` when its numbers or fields change."""

    def register(function: Function) -> Function:
        settings, result = (function.__annotations__[key] for key in ("settings", "return"))
        if isinstance(settings, str):
            settings, result = function.__globals__[settings], function.__globals__[result]
        _registered[settings] = Method(name, version, settings, result, function)
        return function

    return register


@cache
def methods() -> dict[str, Method]:
    package = importlib.import_module("explainers.methods")
    for module in pkgutil.iter_modules(package.__path__):
        importlib.import_module(f"{package.__name__}.{module.name}")
    return {each.name: each for each in _registered.values()}


def method_named(name: str) -> Method:
    if name not in methods():
        raise Refusal(f"There is no method {name!r}. The methods are: {', '.join(sorted(methods()))}.")
    return methods()[name]


def method_for(settings: Settings) -> Method:
    return _registered[type(settings)]
