"""From uploaded files to a host that has loaded them, under the libraries that saved them."""

import shutil
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, Protocol

import msgspec

from models.errors import HostDied, Refusal
from models.opening import NeedsConfirmation, Opening, Policy
from models.runtimes import store
from models.runtimes.libraries import LIBRARIES, LOADERS, MODELLING
from models.runtimes.needs import Finding, Needs, minor, needs_of
from models.supervision import HostProcess, Unreadable

__all__ = ["Host", "HostDied", "confinement_gap", "needs_of_files", "prepare", "start"]

LARGEST_FILE = 1 << 30
TRIES = 4
FIRST_IMPORTS = (".formats.survey", ".loading", ".mixing", "importlib.metadata")
USUAL_IMPORTS = (*FIRST_IMPORTS, "sklearn.ensemble", "sklearn.compose", "sklearn.impute", "sklearn.pipeline")

_spares: dict[Policy, HostProcess] = {}
_spares_lock = threading.RLock()


class Host(Protocol):
    @property
    def alive(self) -> bool: ...

    def call(self, request: dict[str, Any]) -> Any:
        """The answer to one request (see `models.host.session`). Whatever goes wrong is a Refusal."""

    def close(self) -> None: ...


def prepare(policy: Policy) -> None:
    """Keep one host of Whyboard's own environment ready. Returns at once."""
    with _spares_lock:
        if policy in _spares and not _spares[policy].alive:
            _spares.pop(policy).close()
        if policy not in _spares:
            store.leased(policy.runtimes)  # clears what killed workers left
            imports = FIRST_IMPORTS if policy.python else USUAL_IMPORTS
            _spares[policy] = HostProcess(sys.executable, policy, store.Lease(policy.runtimes), imports)


def confinement_gap(policy: Policy) -> str | None:
    """Why models cannot be confined on this machine, if they cannot."""
    with _spares_lock:  # or else a job could take the spare in between
        prepare(policy)
        return _spares[policy].confinement_gap()


def start(files: Sequence[Path], opening: Opening, policy: Policy, say: Callable[[str], None]) -> tuple[Host, Any]:
    """The host, and its answer to loading. `say` reports progress."""
    named = opening.python or policy.python
    host = _own_host(policy)
    try:
        survey, findings = _survey(host, files)
        _admit(host, findings, opening, policy)
        needs = needs_of(findings, opening.versions)
        (host.scratch / "files").rename(host.model / "files")  # where the model cannot change them
        versions, failure = _installed(host, needs), None
        own = not named and needs.met_by(versions)
        for _ in range(TRIES):
            if not own:
                try:
                    earlier, host = host, _other_host(named, needs, policy, say)
                except Refusal as unmet:
                    raise failure or unmet from None
                with closing(earlier):
                    (earlier.model / "files").rename(host.model / "files")
                _admit(host, findings, opening, policy)
                versions = _installed(host, needs)
            if named:
                _check_interpreter(named, needs, versions)
            say("Opening the model")
            try:
                folder = str(host.model / "files")
                loaded = _ask(host, "loading.load", folder=folder, findings=survey, chain=opening.chain)
                return host, _with_runtime(loaded, needs, versions)
            except Unreadable as unreadable:
                # The release of a library that the file does not name was a guess, which may have been too early.
                failure = failure or unreadable
                if own or named or not needs.want_newer(unreadable.module, versions):
                    break
        assert failure
        raise failure
    except BaseException:
        host.close()
        raise


def _with_runtime(loaded: Any, needs: Needs, versions: dict[str, str]) -> Any:
    try:
        notes = [*needs.notes(versions), *loaded["description"]["notes"]]
        loaded["description"] |= {"libraries": versions, "unversioned": needs.unnamed, "notes": notes}
    except (KeyError, IndexError, TypeError) as error:
        raise Refusal("The model's process did not describe the model.") from error
    return loaded


def needs_of_files(files: Sequence[Path], versions: Mapping[str, str], policy: Policy) -> tuple[Needs, dict[str, str]]:
    """What the files need, read without running them, and what Whyboard's own environment has of that."""
    host = _own_host(policy)
    try:
        needs = needs_of(_survey(host, files)[1] if files else [], versions)
        return needs, _installed(host, needs)
    finally:
        host.close()


def _own_host(policy: Policy) -> HostProcess:
    with _spares_lock:
        spare = _spares.pop(policy, None)
    if spare and spare.alive:
        return spare
    if spare:
        spare.close()
    return HostProcess(sys.executable, policy, store.Lease(policy.runtimes))


def _other_host(named: str | None, needs: Needs, policy: Policy, say: Callable[[str], None]) -> HostProcess:
    # Not the loaders: dill takes note of `__main__` when it is imported, and a model gets one of its own.
    imports = [LIBRARIES[library] for library in sorted(needs.libraries - LOADERS.keys())]
    if named:  # a host starts in another folder and without a PATH
        python = str(Path(shutil.which(named) or named).absolute())
        return HostProcess(python, policy, store.Lease(policy.runtimes), imports, named=True)
    runtime, lease = store.obtain(needs, policy.runtimes, policy.runtimes_mb, say)
    return HostProcess(runtime.python, policy, lease, imports)


def _ask(host: HostProcess, question: str, **arguments: Any) -> Any:
    return host.call({"question": question, "arguments": arguments})


def _survey(host: HostProcess, files: Sequence[Path]) -> tuple[Any, list[Finding]]:
    """The host works on copies, so that no model can harm an upload."""
    folder = host.scratch / "files"
    folder.mkdir()
    for file in files:
        if file.stat().st_size > LARGEST_FILE:
            raise Refusal(f"{file.name} is larger than 1 GiB, which is the limit for a file.")
        if (folder / file.name).exists():
            raise Refusal(f"Two of the model's files are named {file.name}. Rename one.")
        shutil.copyfile(file, folder / file.name)
    survey = _ask(host, "formats.survey.survey", folder=str(folder), names=[file.name for file in files])
    try:
        return survey, msgspec.convert(survey, list[Finding])
    except msgspec.ValidationError as error:
        raise Refusal("The model file is damaged: its versions cannot be read.") from error


def _installed(host: HostProcess, needs: Needs) -> dict[str, str]:
    return _ask(host, "loading.installed", libraries=[name for name in LIBRARIES if name in needs.libraries])


def _admit(host: HostProcess, findings: list[Finding], opening: Opening, policy: Policy) -> None:
    gap, risky = host.confinement_gap(), [finding for finding in findings if finding.runs_code]
    if not gap or not risky or opening.trusted or policy.allow_unconfined:
        return
    names = ", ".join(finding.name for finding in risky)
    danger = f"{names} can run code when opened, and this machine cannot confine it: {gap}."
    if not policy.loopback:
        raise Refusal(
            f"{danger} Upload it as ONNX or in its booster's own format, or ask the operator to name it on the command "
            "line or to allow unconfined models."
        )
    raise NeedsConfirmation(f"{danger} It would import {_imports(risky)}. Open it only if you trust its author.")


def _imports(findings: list[Finding]) -> str:
    """Known libraries by name, and all else in full and first, since that is where harm would show."""
    symbols = {symbol.replace(":", ".") for finding in findings for symbol in finding.imports}
    known = {symbol.partition(".")[0] for symbol in symbols} & set(LIBRARIES.values())
    listed = sorted(symbol for symbol in symbols if symbol.partition(".")[0] not in known) + sorted(known)
    more = f" and {len(listed) - 60} more" if len(listed) > 60 else ""
    return (", ".join(name[:80] for name in listed[:60]) or "nothing that it names") + more


def _check_interpreter(python: str, needs: Needs, versions: dict[str, str]) -> None:
    for library, release in needs.exactly.items():
        if library in MODELLING and minor(versions.get(library, "")) != minor(release):
            has = f"has {versions[library]}" if library in versions else "lacks it"
            raise Refusal(
                f"This model needs {library} {release}, but {python} {has}. Another version can give wrong "
                "predictions. Install that one there, or name the version to use."
            )
    if minor(versions["python"]) not in needs.pythons and len(needs.pythons) < 3:
        raise Refusal(f"This model needs Python {' or '.join(needs.pythons)}, but {python} is {versions['python']}.")
