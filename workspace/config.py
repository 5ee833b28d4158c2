"""The operator's settings. Each is a flag, and a variable: `--cache-mb` is `WHYBOARD_CACHE_MB`."""

import os
from argparse import ArgumentParser, Namespace
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, get_type_hints
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta, Struct
from platformdirs import user_data_path

from models.errors import Refusal
from models.opening import Policy

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
URL = r"^(https?://[\w.:\[\]-]+(/[\w.~/-]*)?)?$"


class Config(Struct, frozen=True, kw_only=True):
    home: Annotated[str, Meta(description="folder for projects, cache and runtimes")] = str(user_data_path("whyboard"))
    host: Annotated[str, Meta(description="address to listen on")] = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65535, description="port to listen on")] = 8050
    url: Annotated[str, Meta(pattern=URL, description="the address at which a proxy serves the app")] = ""
    workers: Annotated[int, Meta(ge=1, description="processes that compute results")] = min(max(CORES // 2, 2), 4)
    prefetch: Annotated[bool, Meta(description="prepare likely next results while idle")] = True
    link_seconds: Annotated[float, Meta(gt=0, description="time cap of a job that a read-only link starts")] = 60
    cache_mb: Annotated[int, Meta(ge=1, description="size cap of the result cache")] = 4096
    runtimes_mb: Annotated[int, Meta(ge=1, description="size cap of the models' runtimes")] = 10_240
    model_memory_mb: Annotated[int, Meta(ge=1, description="memory cap of a model's process")] = 4096
    model_seconds: Annotated[float, Meta(gt=0, description="time cap of one call to a model")] = 120
    model_python: Annotated[str, Meta(description="an interpreter that hosts all models")] = ""
    allow_unconfined: Annotated[bool, Meta(description="open files that can run code without confinement")] = False

    @property
    def folder(self) -> Path:
        return Path(self.home).expanduser().absolute()

    @property
    def prefix(self) -> str:
        """The app's path, with a slash at each end."""
        return urlsplit(self.url).path.rstrip("/") + "/"

    @property
    def loopback(self) -> bool:
        """Whether only this machine reaches the app, directly or through the proxy."""
        return is_loopback(self.host) and is_loopback(urlsplit(self.url).hostname or self.host)

    @property
    def policy(self) -> Policy:
        return Policy(
            runtimes=self.folder / "runtimes",
            allow_unconfined=self.allow_unconfined,
            loopback=self.loopback,
            python=self.model_python or None,
            memory_mb=self.model_memory_mb,
            seconds_per_call=self.model_seconds,
            runtimes_mb=self.runtimes_mb,
            threads=CORES,
        )


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def add_flags(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("settings", __doc__)
    for name, hint in get_type_hints(Config, include_extras=True).items():
        about = f"{hint.__metadata__[0].description} (default: {getattr(Config(), name)})"
        group.add_argument("--" + name.replace("_", "-"), help=about.replace("%", "%%"), metavar="VALUE")


def configured(flags: Namespace) -> Config:
    given = {
        name: getattr(flags, name, None) or os.environ.get(f"WHYBOARD_{name.upper()}")
        for name in Config.__struct_fields__
    }
    try:
        return msgspec.convert({name: value for name, value in given.items() if value}, Config, strict=False)
    except msgspec.ValidationError as error:
        raise Refusal(f"A setting is not valid: {error}") from error
