"""Build a model's runtime ahead of time, for a server that cannot reach a package index. Or list those built."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from models.errors import Refusal
from server.commands import files_in
from workspace.config import Config


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "wanted",
        nargs="*",
        metavar="FILE or LIBRARY[==VERSION]",
        help="one model's files or folder, which are read but not run; or releases, as in scikit-learn==1.3.0",
    )


def run(flags: Namespace, config: Config) -> None:
    from models.process import needs_of_files
    from models.runtimes import store
    from models.runtimes.libraries import library_named

    policy = config.policy
    if not flags.wanted:
        for runtime in store.built(policy.runtimes):
            print(f"{runtime.folder} ({runtime.megabytes} MB): {_listed(runtime.versions)}")
        return

    files, versions = [], {}
    for word in flags.wanted:
        path, (name, pinned, release) = Path(word), word.partition("==")
        if path.exists():
            files += files_in([path])
        elif pinned or library_named(name):
            versions[name] = release
        else:
            raise Refusal(f"{word} is neither a file nor a library that Whyboard installs.")

    needs, own = needs_of_files(files, versions, policy)
    if needs.met_by(own):
        print(f"Whyboard's own environment serves: {_listed(own)}")
        return
    runtime, lease = store.obtain(needs, policy.runtimes, policy.runtimes_mb, lambda step: print(step, file=sys.stderr))
    lease.release()
    print(f"{runtime.folder} is ready: {_listed(runtime.versions)}")


def _listed(versions: dict[str, str]) -> str:
    return ", ".join(f"{name} {release}" for name, release in versions.items())
