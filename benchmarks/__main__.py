"""Run Whyboard and its peers side by side, check that the answers agree, and print the table."""

import argparse
import compileall
import importlib
import pkgutil
import signal
import subprocess
import sys
import time
import traceback

from benchmarks import suite
from benchmarks.bench import APP, benching
from benchmarks.table import Line, machine, markdown


def _compile() -> None:
    """What installing does, and the peers get too: bytecode, and here also the kernels."""
    for package in APP.parent.glob("*/__init__.py"):
        if package.parent.name != __package__:
            compileall.compile_dir(package.parent, quiet=2)
    subprocess.run([sys.executable, "-c", "import models.trees; models.trees.warm_up()"], cwd=APP.parent, check=True)


def main() -> int:
    known = [module.name for module in pkgutil.iter_modules(suite.__path__)]
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(known)}")
    names = parser.parse_args().names
    if unknown := set(names) - set(known):
        parser.error(f"there is no benchmark {', '.join(unknown)}; there are: {', '.join(known)}")

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that the servers are ended too
    _compile()
    lines: list[Line] = []
    failed = []
    with benching() as bench:
        for name in names or known:
            module, start = importlib.import_module(f"{suite.__name__}.{name}"), time.perf_counter()
            if not names and getattr(module, "ON_REQUEST", False):
                continue
            try:
                for line in module.run(bench):
                    lines.append(line)
                    print(line.markdown(), file=sys.stderr)
            except Exception:  # one broken peer should not cost the other figures
                traceback.print_exc()
                failed.append(name)
            print(f"{name} took {time.perf_counter() - start:.0f} s", file=sys.stderr)
    print(f"{markdown(lines)}\n\n{machine()}")
    if failed:
        print(f"\nFailed: {', '.join(failed)}")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
