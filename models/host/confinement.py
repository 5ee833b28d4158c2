"""Shut this process in, then check that it is. This must run before any thread starts, so before importing numpy."""

from __future__ import annotations

import ctypes
import os
import platform
import signal
import struct
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Callable

from . import seccomp

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446  # Landlock's calls, the same on every architecture
WRITE_FILE, READ_FILE, READ_DIR, TRUNCATE = 1 << 1, 1 << 2, 1 << 3, 1 << 14
REMOVE, MAKE, MOVE = 1 << 4 | 1 << 5, 1 << 7 | 1 << 8, 1 << 13  # plain files and folders only: no links or devices
PR_SET_PDEATHSIG, PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS = 1, 22, 38
LARGEST_FILE = (1 << 30) + (1 << 24)

# What shared libraries load, and where they learn of the clock and the processors.
SYSTEM = """
    /lib /lib64 /usr/lib /usr/lib64 /usr/local/lib /etc/ld.so.cache /etc/localtime /usr/share/zoneinfo /dev/urandom
    /proc/self/auxv /proc/self/cgroup /proc/self/maps /proc/self/stat /proc/self/statm /proc/self/status
    /proc/cpuinfo /proc/meminfo /proc/stat /sys/devices/system/cpu /sys/devices/system/node
    /sys/fs/cgroup/cpu.max /sys/fs/cgroup/cpu/cpu.cfs_quota_us /sys/fs/cgroup/cpu/cpu.cfs_period_us
"""


def end_with(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if sys.platform == "linux":
        _call("prctl", PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
        if os.getppid() == 1 != parent:  # it went before we asked
            os._exit(1)
    elif os.getppid() == parent:
        threading.Thread(target=watch, daemon=True).start()


def confine(model: Path, scratch: Path, outside: Path, memory_mb: int, editable: bool) -> str | None:
    """Allow reading `model` and writing in `scratch`; `outside` is a file for the check. Returns what is amiss.

    With `editable`, the source folders of editable installs count as libraries too.
    """
    if sys.platform != "linux":
        return "confinement needs Linux"
    machine = platform.machine()
    if machine not in seccomp.CALLS:
        return f"confinement needs an x86-64 or ARM64 processor, not {machine}"
    _limit(memory_mb)
    gaps = []
    for name, apply in (
        ("Landlock", lambda: _landlock(model, scratch, editable)),
        ("seccomp", lambda: _seccomp(machine)),
    ):
        try:
            _call("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
            apply()
        except OSError as error:
            gaps.append(f"the kernel does not offer {name} ({error.strerror})")
    return " and ".join(gaps) or _self_check(outside)


def _limit(memory_mb: int) -> None:
    import resource

    # Libraries reserve far more than they use, so this only stops a sudden leap. The worker watches actual use.
    reserved = (2 * memory_mb + 2048) << 20
    for kind, most in (
        (resource.RLIMIT_DATA, reserved),
        (resource.RLIMIT_FSIZE, LARGEST_FILE),
        (resource.RLIMIT_CORE, 0),
    ):
        with suppress(ValueError):  # it is lower already
            resource.setrlimit(kind, (most, most))


def _landlock(model: Path, scratch: Path, editable: bool) -> None:
    version = _call("syscall", CREATE_RULESET, None, 0, 1)
    known = (1 << {1: 13, 2: 14}.get(version, 15)) - 1
    ruleset = _call("syscall", CREATE_RULESET, struct.pack("Q", known), 8, 0)

    libraries = [Path(prefix, name) for prefix in (sys.prefix, sys.base_prefix) for name in ("lib", "lib64")]
    packages = [path for path in sys.path if editable or path.endswith("-packages")]
    shared = os.environ.get("LD_LIBRARY_PATH", "").split(":")
    readable: list[Any] = [*SYSTEM.split(), *packages, *libraries, *shared, Path(__file__).parent, model]
    writing = WRITE_FILE | TRUNCATE
    rules = [(path, 0) for path in readable] + [(os.devnull, writing), (scratch, writing | REMOVE | MAKE | MOVE)]
    for path, rights in rules:
        if Path(path).is_absolute() and Path(path).exists():
            rights |= READ_FILE | (READ_DIR if Path(path).is_dir() else 0)
            # Left open: a rule for /proc lasts only while the kernel keeps that very entry.
            descriptor = os.open(path, os.O_PATH)
            _call("syscall", ADD_RULE, ruleset, 1, struct.pack("=Qi", rights & known, descriptor), 0)
    _call("syscall", RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def _seccomp(machine: str) -> None:
    program = seccomp.program(machine)
    steps = ctypes.create_string_buffer(program)
    _call("prctl", PR_SET_SECCOMP, 2, struct.pack("HP", len(program) // 8, ctypes.addressof(steps)), 0, 0)


def _call(function: str, *arguments: Any) -> int:
    wide = [ctypes.c_long(argument) if isinstance(argument, int) else argument for argument in arguments]
    result = getattr(ctypes.CDLL(None, use_errno=True), function)(*wide)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return int(result)


def _self_check(outside: Path) -> str | None:
    def fork() -> None:
        if os.fork() == 0:
            os._exit(0)

    probes: dict[str, Callable[[], Any]] = {
        "read a file in Whyboard's folder": outside.read_bytes,
        "write outside its scratch folder": lambda: outside.open("ab").close(),
        "change a file's permissions": lambda: outside.chmod(0o600),
        "make a socket": lambda: os.close(_call("socket", 2, 2, 0)),  # UDP, which Landlock leaves open
        "start a process": fork,
        "signal its parent": lambda: os.kill(os.getppid(), 0),
    }
    possible = []
    for deed, probe in probes.items():
        with suppress(PermissionError):
            probe()
            possible.append(deed)
    return f"in the self-check a model could {' and '.join(possible)}" if possible else None
