"""From what files say to the runtime that they need. A file can choose releases of known libraries, and no more."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from msgspec import Struct
from packaging.version import InvalidVersion, Version

from models.errors import Refusal
from models.runtimes.libraries import EVIDENCE, LIBRARIES, LOADERS, MODELLING, PYTHONS, REISSUED, library_named


class Finding(Struct, frozen=True):
    """One file, as `models.host.formats.survey` read it."""

    name: str
    kind: str
    size: int = 0
    imports: tuple[str, ...] = ()
    versions: dict[str, str] = {}
    marks: tuple[str, ...] = ()
    pythons: tuple[str, ...] | None = None

    @property
    def runs_code(self) -> bool:
        return self.kind in ("pickle", "skops", "script")

    @property
    def only_describes(self) -> bool:
        return self.kind in ("mlflow", "requirements")


@dataclass
class Needs:
    libraries: set[str] = field(default_factory=lambda: {"numpy", "pandas"})
    exactly: dict[str, str] = field(default_factory=dict)
    at_least: dict[str, str] = field(default_factory=dict)
    below: dict[str, str] = field(default_factory=dict)
    pythons: tuple[str, ...] = PYTHONS
    named: list[tuple[str, str, str]] = field(default_factory=list)  # (file, library, release), whatever is used

    def bound(self, library: str, at_least: str | None = None, below: str | None = None) -> None:
        self.libraries.add(library)
        if at_least:
            self.at_least[library] = max(at_least, self.at_least.get(library, at_least), key=Version)
        if below:
            self.below[library] = min(below, self.below.get(library, below), key=Version)

    def want_newer(self, module: str, versions: Mapping[str, str]) -> bool:
        """After `module` failed to read the file under these versions. False when its release was no guess."""
        library = library_named(module)
        if library is None or library not in versions or library in self.exactly:
            return False
        failed = Version(versions[library])
        self.bound(library, at_least=f"{failed.major}.{failed.minor + 1}")
        return self.allows(library, self.at_least[library])

    def allows(self, library: str, release: str) -> bool:
        version = Version(release)
        if library in self.exactly:
            return version == Version(self.exactly[library])
        low, high = self.at_least.get(library), self.below.get(library)
        return not (low and version < Version(low)) and not (high and version >= Version(high))

    def met_by(self, versions: Mapping[str, str]) -> bool:
        """`versions` are a runtime's, with "python" among them."""
        return minor(versions["python"]) in self.pythons and all(
            library in versions and self.allows(library, versions[library]) for library in self.libraries
        )

    def specifier(self, library: str) -> str:
        if library in self.exactly:
            return f"=={self.exactly[library]}"
        bounds = ((">=", self.at_least.get(library)), ("<", self.below.get(library)))
        return ",".join(sign + release for sign, release in bounds if release)

    def __str__(self) -> str:
        told = [name for name in LIBRARIES if name in self.libraries and (name in MODELLING or self.specifier(name))]
        listed = [f"{name} {self.specifier(name).lstrip('=')}".strip() for name in told] or ["numpy", "pandas"]
        return ", ".join(listed + ([] if self.pythons == PYTHONS else [f"Python {' or '.join(self.pythons)}"]))

    @property
    def unnamed(self) -> list[str]:
        known = {library for _, library, _ in self.named}
        return [library for library in MODELLING if library in self.libraries - known]

    def notes(self, versions: Mapping[str, str]) -> list[str]:
        """Every way in which the runtime may differ from the one that saved the model."""
        guessed = [name for name in self.unnamed if name in versions and name not in self.exactly]
        return [f"The file names no version of {name}, so {versions[name]} is used." for name in guessed] + [
            f"{file} was saved by {library} {release}, and is opened by {versions[library]}."
            for file, library, release in self.named
            if library in MODELLING and library in versions and Version(release) != Version(versions[library])
        ]


def needs_of(findings: Sequence[Finding], chosen: Mapping[str, str]) -> Needs:
    """`chosen` are the user's versions, which overrule the files'."""
    needs = Needs()
    for finding in findings:
        modules = {symbol.partition(":")[0] for symbol in finding.imports}
        needs.libraries |= {name for name, top in LIBRARIES.items() if any(m.split(".")[0] == top for m in modules)}
        for sign in {*finding.imports, *finding.marks, *modules} & EVIDENCE.keys():
            needs.bound(*EVIDENCE[sign])
        if {"xgboost.sklearn", "lightgbm.sklearn"} & modules:
            needs.libraries.add("scikit-learn")
    if needs.libraries & {"imbalanced-learn", "category-encoders", "feature-engine", "skrub", "skops"}:
        needs.libraries.add("scikit-learn")
    if needs.libraries & {"scikit-learn", "xgboost", "lightgbm", "catboost"}:
        needs.libraries.add("scipy")

    # Where files disagree the largest counts, which is the model. A description only fills gaps.
    for finding in sorted(findings, key=lambda each: (each.only_describes, -each.size)):
        if not (finding.only_describes and _contradicts(finding, needs)):
            _add_versions(needs, finding, runs_code=any(each.runs_code for each in findings))
    _add_pythons(needs, findings)
    _add_choices(needs, chosen)
    return needs


def _contradicts(description: Finding, needs: Needs) -> bool:
    """A requirements file that is wrong about one library was written at another time than the model."""
    stated = {library_named(name): text for name, text in description.versions.items()}
    return any(minor(stated.get(library, release)) != minor(release) for _, library, release in needs.named)


def _add_versions(needs: Needs, finding: Finding, runs_code: bool) -> None:
    for name, text in finding.versions.items():
        library = library_named(name)
        if library is None or (finding.only_describes and library not in needs.libraries - {"joblib"}):
            continue
        if finding.only_describes and any(library == known for _, known, _ in needs.named):
            continue
        release = _release(text, f"{finding.name} names")
        release = REISSUED.get((library, release), release)
        needs.named.append((finding.name, library, release))
        # A library's own format stays readable by later releases. A pickle holds its internals, which change.
        if (
            library == "catboost"
            or library == "skops"
            or not (finding.runs_code or (finding.only_describes and runs_code))
        ):
            if library in MODELLING or library in LOADERS:
                needs.bound(library, at_least=release)
        elif not finding.only_describes or needs.allows(library, release):
            needs.libraries.add(library)
            needs.exactly.setdefault(library, release)


def _add_pythons(needs: Needs, findings: Sequence[Finding]) -> None:
    compiled = [finding for finding in findings if finding.pythons and not finding.only_describes]
    stated = [finding.pythons for finding in findings if finding.pythons and finding.only_describes]
    for finding in compiled:
        fitting = stated[0] if stated else finding.pythons or ()
        needs.pythons = tuple(python for python in needs.pythons if python in fitting)
        if not needs.pythons:
            raise Refusal(
                f"{finding.name} holds functions compiled by Python {' or '.join(fitting)}, which Whyboard cannot run"
                f"{' beside the other files' if len(compiled) > 1 else ''}. Models run under Python {PYTHONS[-1]} to "
                f"{PYTHONS[0]}. Save it with pickle, and upload its functions in a .py file."
            )


def _add_choices(needs: Needs, chosen: Mapping[str, str]) -> None:
    for name, text in chosen.items():
        if name == "python":
            needs.pythons = (minor(_release(text, "You named")),)
            if needs.pythons[0] not in PYTHONS:
                raise Refusal(f"Models run under Python {PYTHONS[-1]} to {PYTHONS[0]}, not {text}.")
        elif library := library_named(name):
            needs.libraries.add(library)
            if text:
                needs.exactly[library] = _release(text, "You named")
        else:
            raise Refusal(f"Whyboard does not install {name!r}. It installs only: {', '.join(LIBRARIES)}.")


def _release(text: str, who: str) -> str:
    try:
        return Version(text).public
    except InvalidVersion:
        raise Refusal(f"{who} the version {text[:40]!r}, which is not a version number such as 1.3.0.") from None


def minor(release: str) -> str:
    return ".".join(release.split(".")[:2])
