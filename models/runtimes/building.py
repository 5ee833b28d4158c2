"""Choose releases that fit together, and install them with uv."""

import os
import re
import subprocess
import sys
import tomllib
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from packaging.version import Version
from uv import find_uv_bin

from models.errors import Refusal
from models.runtimes.libraries import (
    CEILINGS,
    INTERPRETER,
    LIBRARIES,
    LOADERS,
    MODELLING,
    PYTHONS,
    distribution,
    library_named,
)
from models.runtimes.needs import Needs

SECONDS_PER_STEP = 900
OLDEST = "0.22"
# The libraries beside a release are those of its time. Later ones are tried only when the file calls for them.
DAYS_LATER = (90, 180, 270, 365, 545, 730, 1095, 1460)
JOBLIB, JOBLIB_DAY = "1.2", datetime(2022, 10, 1, tzinfo=UTC)  # reads all joblib files, and suits all releases
COMMON_MODULES = "compose ensemble feature_extraction.text impute model_selection neural_network pipeline"


@dataclass(frozen=True)
class Plan:
    python: str
    packages: list[dict[str, Any]]  # as in a pylock.toml

    @property
    def versions(self) -> dict[str, str]:
        return {name: each["version"] for each in self.packages if (name := library_named(each["name"]))}


class Builder:
    def __init__(self, needs: Needs, workshop: Path, pythons: Path, say: Callable[[str], None]) -> None:
        """`workshop` is a folder for this build alone; `pythons` keeps the interpreters that uv downloads."""
        self.needs, self.workshop, self.say = needs, workshop, say
        # Unless the operator names a cache, it goes with the workshop, so that removing a runtime frees its space.
        own = {"UV_CACHE_DIR": str(workshop / "cache"), "UV_PYTHON_INSTALL_DIR": str(pythons), "UV_NO_PROGRESS": "1"}
        self.environment = own | dict(os.environ) | {"NO_COLOR": "1"}

    def build(self, folder: Path) -> dict[str, str]:
        """Make the runtime in `folder`, and return its versions."""
        self.say(f"Finding libraries that fit {self.needs}")
        installed = self._installed_pythons()
        plan = self._plan(sorted(self.needs.pythons, key=lambda python: python not in installed))
        if plan.python not in installed:
            self.say(f"Downloading Python {plan.python}")
        self._uv(
            *("venv", "--no-project", "--python", installed.get(plan.python, plan.python), str(folder)),
            failure=f"Python {plan.python} is not installed and could not be downloaded",
        )
        told = [f"{name} {plan.versions[name]}" for name in MODELLING if name in plan.versions]
        self.say(f"Installing {', '.join(told) or 'numpy and pandas'} for Python {plan.python}")
        pins = [f"{package['name']}=={package['version']}" for package in plan.packages]
        self._uv(
            *("pip", "install", "--python", str(folder / INTERPRETER), "--only-binary", ":all:", "--no-deps", *pins),
            failure="its libraries could not be installed",
        )
        self.say("Preparing the libraries for their first use")
        return {"python": self._import_once(folder, plan)} | plan.versions

    def _plan(self, pythons: list[str]) -> Plan:
        needs = self.needs
        anchors = sorted(needs.exactly.keys() - LOADERS.keys() or needs.below.keys() - LOADERS.keys())
        alone = [self._resolve(needs, anchors, python, "--no-deps") for python in pythons] if anchors else []
        possible = [plan for plan in alone if plan]
        if anchors and not possible:
            ancient = Version(needs.exactly.get("scikit-learn", OLDEST)) < Version(OLDEST)
            too_old = f" (scikit-learn has them from {OLDEST})" if ancient else ""
            tried = f"{PYTHONS[-1]} to {PYTHONS[0]}" if needs.pythons == PYTHONS else " or ".join(pythons)
            raise self._unmet(f"no wheels of that were found for this machine and Python {tried}{too_old}")
        pythons = [plan.python for plan in possible] or pythons
        needs = _with_ceilings(needs, possible[0].versions if possible else {})
        for options in _periods(possible[0] if possible else None):
            for python in pythons:
                if plan := self._resolve(needs, sorted(needs.libraries), python, *options):
                    return plan
        raise self._unmet("no wheels were found that fit together")

    def _resolve(self, needs: Needs, libraries: list[str], python: str, *options: str) -> Plan | None:
        requirements = "\n".join(_requirement(needs, library) for library in libraries)
        lock = self._uv(
            *("pip", "compile", "-", "--format", "pylock.toml", "--only-binary", ":all:"),
            *("--python", sys.executable, "--python-version", python, *options),
            given=requirements,
            failure="the package index could not be reached",
        )
        return None if lock is None else Plan(python, tomllib.loads(lock)["packages"])

    def _installed_pythons(self) -> dict[str, str]:
        listed = self._uv("python", "list", "--only-installed", "--offline", failure="uv does not run") or ""
        found = dict(reversed(re.findall(r"^cpython-(3\.\d+)\.\d+-\S+\s+(.+?)(?: -> .*)?$", listed, re.MULTILINE)))
        found = {python: str(self.workshop / path) for python, path in found.items() if "shims" not in path}
        # pyenv's shims answer only for the selected version, so uv misses the others.
        pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
        for path in sorted(pyenv.glob("versions/3.*/bin/python")):
            if named := re.fullmatch(r"(3\.\d+)\.\d+", path.parents[1].name):
                found[named.group(1)] = str(path)
        return found | {f"3.{sys.version_info.minor}": sys.executable}

    def _import_once(self, folder: Path, plan: Plan) -> str:
        """Shows that the libraries work, and leaves bytecode for what hosts import: a sixth of compiling it all."""
        modules = [LIBRARIES[library] for library in sorted(self.needs.libraries)]
        modules += [f"sklearn.{name}" for name in COMMON_MODULES.split() if "scikit-learn" in plan.versions]
        modules += ["skops.io"] if "skops" in plan.versions else []
        code = f"import platform, {', '.join(modules)}; print(platform.python_version())"
        done = self._run([str(folder / INTERPRETER), "-I", "-c", code])
        if done.returncode:
            raise self._unmet(f"its libraries do not work on this machine ({done.stderr.strip().splitlines()[-1:]})")
        return done.stdout.split()[-1]

    def _uv(self, *arguments: str, failure: str, given: str = "") -> str | None:
        """What uv prints, or None when no releases fit."""
        done = self._run([find_uv_bin(), *arguments], given)
        offline = "network was disabled" in " ".join(done.stderr.split())
        if done.returncode and ("No solution found" not in done.stderr or "compile" not in arguments or offline):
            said = " ".join(done.stderr.partition("error:")[2].split() or done.stderr.split())
            public = re.sub(r"\w+://[^\s`)]+", "…", said)  # an index's address can hold a password
            raise self._unmet(f"{failure} (uv: {public[:200]})")
        return None if done.returncode else done.stdout

    def _run(self, command: list[str], given: str = "") -> subprocess.CompletedProcess[str]:
        try:
            return subprocess.run(
                command,
                input=given,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                cwd=self.workshop,
                env=self.environment,
                timeout=SECONDS_PER_STEP,
            )
        except subprocess.TimeoutExpired:
            raise self._unmet(f"a step of installing it took more than {SECONDS_PER_STEP // 60} minutes") from None

    def _unmet(self, reason: str) -> Refusal:
        return Refusal(
            f"This model needs {self.needs}, but {reason}. Other versions can give wrong predictions, so none is tried "
            "unless you name it. The operator can build the runtime with `whyboard runtime`, or name an interpreter "
            "that has these libraries."
        )


def _requirement(needs: Needs, library: str) -> str:
    oldest = needs.exactly.get(library) or needs.at_least.get(library)
    if library == "xgboost" and library not in needs.exactly and library not in needs.below:
        oldest = None if needs.exactly else "3"  # with nothing to date the runtime, it gets the newest
    # XGBoost 1.5 imports pkg_resources without declaring it.
    undeclared = "\nsetuptools<80" if library == "xgboost" and oldest and oldest.startswith("1.5") else ""
    return distribution(library, oldest) + needs.specifier(library) + undeclared


def _with_ceilings(needs: Needs, anchors: dict[str, str]) -> Needs:
    needs = deepcopy(needs)
    needs.bound("joblib", at_least=JOBLIB)
    for library, fixed_in, other, ceiling in CEILINGS:
        release, below = anchors.get(library), needs.below.get(library)
        old = Version(release) < Version(fixed_in) if release else below and Version(below) <= Version(fixed_in)
        if old and Version(needs.at_least.get(other, "0")) < Version(ceiling):
            needs.bound(other, below=ceiling)
    return needs


def _periods(anchors: Plan | None) -> Iterator[list[str]]:
    """uv's options for ever later libraries, and at last for any: some indexes do not date their files."""
    known = [package for package in anchors.packages if library_named(package["name"])] if anchors else []
    uploads = [[wheel.get("upload-time") for wheel in package["wheels"]] for package in known]
    if uploads and all(map(all, uploads)):
        released = max(map(min, uploads))
        for days in DAYS_LATER:
            until = released + timedelta(days)
            exempt = {"joblib": max(until, JOBLIB_DAY)} | dict.fromkeys(LOADERS, datetime.now(UTC))
            options = [f"--exclude-newer-package={name}={day.date()}" for name, day in exempt.items()]
            yield [f"--exclude-newer={until.date()}", *options]
    yield []
