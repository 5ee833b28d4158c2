"""A filter that lets a host make only the system calls that computing needs.

Landlock guards the content of files. This guards the rest: sockets, other processes, permissions and limits.
"""

from __future__ import annotations

import errno
import os
import struct

ARCHITECTURES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
CALLS = {
    "x86_64": """
        access=21 brk=12 chdir=80 clock_getres=229 clock_gettime=228 clock_nanosleep=230 clone=56 clone3=435 close=3
        dup=32 dup2=33 dup3=292 epoll_create1=291 epoll_ctl=233 epoll_pwait=281 epoll_wait=232 eventfd2=290 exit=60
        exit_group=231 faccessat=269 faccessat2=439 fadvise64=221 fchdir=81 fcntl=72 fdatasync=75 fstat=5 fstatfs=138
        fsync=74 ftruncate=77 futex=202 get_mempolicy=239 getcpu=309 getcwd=79 getdents=78 getdents64=217 getegid=108
        geteuid=107 getgid=104 getpid=39 getppid=110 getrandom=318 getrlimit=97 getrusage=98 gettid=186
        gettimeofday=96 getuid=102 ioctl=16 kill=62 lseek=8 lstat=6 madvise=28 mbind=237 membarrier=324 mincore=27
        mkdir=83 mkdirat=258 mmap=9 mprotect=10 mremap=25 msync=26 munmap=11 nanosleep=35 newfstatat=262 open=2
        openat=257 pipe=22 pipe2=293 poll=7 ppoll=271 prctl=157 pread64=17 prlimit64=302 pselect6=270 pwrite64=18
        read=0 readlink=89 readlinkat=267 readv=19 rename=82 renameat=264 renameat2=316 restart_syscall=219 rmdir=84
        rseq=334 rt_sigaction=13 rt_sigprocmask=14 rt_sigreturn=15 sched_get_priority_max=146
        sched_get_priority_min=147 sched_getaffinity=204 sched_getparam=143 sched_getscheduler=145 sched_yield=24
        select=23 sendfile=40 set_robust_list=273 set_tid_address=218 sigaltstack=131 stat=4 statfs=137 statx=332
        sysinfo=99 tgkill=234 time=201 times=100 umask=95 uname=63 unlink=87 unlinkat=263 write=1 writev=20
    """,
    "aarch64": """
        brk=214 chdir=49 clock_getres=114 clock_gettime=113 clock_nanosleep=115 clone=220 clone3=435 close=57 dup=23
        dup3=24 epoll_create1=20 epoll_ctl=21 epoll_pwait=22 eventfd2=19 exit=93 exit_group=94 faccessat=48
        faccessat2=439 fadvise64=223 fchdir=50 fcntl=25 fdatasync=83 fstat=80 fstatfs=44 fsync=82 ftruncate=46
        futex=98 get_mempolicy=236 getcpu=168 getcwd=17 getdents64=61 getegid=177 geteuid=175 getgid=176 getpid=172
        getppid=173 getrandom=278 getrlimit=163 getrusage=165 gettid=178 gettimeofday=169 getuid=174 ioctl=29 kill=129
        lseek=62 madvise=233 mbind=235 membarrier=283 mincore=232 mkdirat=34 mmap=222 mprotect=226 mremap=216
        msync=227 munmap=215 nanosleep=101 newfstatat=79 openat=56 pipe2=59 ppoll=73 prctl=167 pread64=67
        prlimit64=261 pselect6=72 pwrite64=68 read=63 readlinkat=78 readv=65 renameat=38 renameat2=276
        restart_syscall=128 rseq=293 rt_sigaction=134 rt_sigprocmask=135 rt_sigreturn=139 sched_get_priority_max=125
        sched_get_priority_min=126 sched_getaffinity=123 sched_getparam=121 sched_getscheduler=120 sched_yield=124
        sendfile=71 set_robust_list=99 set_tid_address=96 sigaltstack=132 statfs=43 statx=291 sysinfo=179 tgkill=131
        times=153 umask=166 uname=160 unlinkat=35 write=64 writev=66
    """,
}

LOAD, AND, IF_EQUAL, RETURN = 0x20, 0x54, 0x15, 0x06
ALLOW, FAIL = 0x7FFF0000, 0x00050000
NUMBER, ARCHITECTURE = 0, 4  # offsets in the kernel's seccomp_data
CLONE_THREAD = 0x10000


def program(machine: str) -> bytes:
    """The filter, as classic BPF."""
    allow, deny = _step(RETURN, ALLOW), _step(RETURN, FAIL | errno.EPERM)
    unknown = _step(RETURN, FAIL | errno.ENOSYS)  # makes the C library try an older call, which may be allowed

    def if_in(offset: int, values: tuple[int, ...], then: bytes, otherwise: bytes, mask: int = 0xFFFFFFFF) -> bytes:
        tests = b"".join(_when(value, then) for value in values)
        return _step(LOAD, offset) + _step(AND, mask) + tests + otherwise

    def argument(position: int) -> int:
        return 16 + 8 * position

    def no_truncating_read(flags: int) -> bytes:  # which Landlock overlooks before Linux 6.2
        return if_in(argument(flags), (os.O_TRUNC,), deny, allow, os.O_TRUNC | os.O_ACCMODE)

    only_itself = if_in(argument(0), (os.getpid(),), allow, deny)
    conditions = {
        "clone": if_in(argument(0), (CLONE_THREAD,), allow, deny, CLONE_THREAD),
        "clone3": unknown,  # its flags are out of a filter's sight
        "fcntl": if_in(argument(1), (0, 1, 2, 3, 4, 1030), allow, deny),  # copies and flags: no locks or signals
        "ioctl": if_in(argument(1), (0x5421, 0x5450, 0x5451), allow, _step(RETURN, FAIL | errno.ENOTTY)),  # flags
        "kill": only_itself,
        "tgkill": only_itself,
        "open": no_truncating_read(1),
        "openat": no_truncating_read(2),
        "prctl": if_in(argument(0), (15, 16), allow, deny),  # a thread's name
        # Only to read limits: both halves of the pointer to new ones are zero.
        "prlimit64": if_in(argument(2), (0,), if_in(argument(2) + 4, (0,), allow, deny), deny),
    }
    calls = (entry.split("=") for entry in CALLS[machine].split())
    rules = b"".join(_when(int(number), conditions.get(name, allow)) for name, number in calls)
    native = _step(LOAD, ARCHITECTURE) + _step(IF_EQUAL, ARCHITECTURES[machine], 1, 0) + deny
    return native + _step(LOAD, NUMBER) + rules + deny


def _when(value: int, then: bytes) -> bytes:
    return _step(IF_EQUAL, value, 0, len(then) // 8) + then


def _step(code: int, value: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return struct.pack("HBBI", code, skip_if_true, skip_if_false, value)
