"""What each function outside the program does, as far as the static passes need to know.

A function that has no row here runs for real, and leaves the search incomplete.
"""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal

from frontend.c import ir
from frontend.source import InputError

Role = Literal["model", "source", "pure", "inert", "blocked", "unknown"]


@dataclass(frozen=True, kw_only=True)
class Effects:
    """Numbers are positions of arguments.

    role
        `model`: the engine has a summary. `source`: the result is an input. `pure`: the result
        depends on the scalar arguments alone. `inert`: the arguments do not matter to the rest of
        the run. `blocked`: never run, since its arguments would come from a solver.
    wrapped
        The runtime has a `m_lib_NAME` that checks the arguments, or stands in for the function.
    """

    role: Role = "model"
    arity: int = 0
    wrapped: bool = True
    reads: tuple[int, ...] = ()
    writes: tuple[int, ...] = ()
    copies_pointers: bool = False
    points_into: int | None = None
    format: int | None = None
    stream: int | None = None
    allocates: Literal["heap", "stack"] | None = None
    frees: bool = False
    reads_stdin: bool = False
    raises: str | None = None
    exits: bool = False
    source_bits: int | None = None
    """How many low bits of a source's result can be set, if not all."""


def _rows(names: str, effects: Effects) -> dict[str, Effects]:
    return dict.fromkeys(names.split(), effects)


_INERT = Effects(role="inert", wrapped=False)
UNKNOWN = Effects(role="unknown", wrapped=False)
_SOURCE = Effects(role="source", wrapped=False)
_BLOCKED = Effects(role="blocked", wrapped=False)
BLOCKED = _rows(
    """system popen fork Fork vfork forkpty clone daemon execl execle execlp execv execve execveat
    execvp execvpe fexecve posix_spawn posix_spawnp wordexp kill killpg tgkill sigqueue
    pidfd_send_signal prlimit process_vm_writev syscall dlopen dlmopen dlsym dlvsym ioctl ptrace
    socket socketpair connect bind listen accept accept4 getaddrinfo getnameinfo gethostbyname
    gethostbyname2 gethostbyaddr res_query res_search res_send rcmd rexec syslog vsyslog remove
    unlink unlinkat rename renameat renameat2 rmdir mkdir mkdirat mkdtemp mkfifo mkfifoat mknod
    mknodat mkstemp mkstemps mkostemp mkostemps link linkat symlink symlinkat truncate chmod lchmod
    fchmod fchmodat chown fchown lchown fchownat utime utimes lutimes futimes futimesat utimensat
    futimens setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr creat openat
    open_by_handle_at freopen setmntent shm_open shm_unlink sem_open sem_unlink mq_open mq_unlink
    shmget shmat shmctl semget semop semctl msgget msgsnd msgctl mount umount umount2 chroot swapon
    swapoff reboot settimeofday clock_settime adjtime sethostname setdomainname""",
    _BLOCKED,
)
# glibc exports many functions under further names: __open64_2, _IO_popen, gethostbyname_r.
_ALIAS = re.compile(r"_*(?:libc_|IO_)?(.*?)(?:64)?(?:_2|_r|_chk|_nocancel)?(?:@.*)?$")
_MATHS = """fabs sqrt cbrt pow exp exp2 log log2 log10 sin cos tan asin acos atan atan2 sinh cosh
    tanh floor ceil round trunc rint lround fmod hypot fmin fmax copysign ldexp"""

_TABLE: dict[str, Effects] = {
    "fgets": Effects(arity=3, writes=(0,), points_into=0, reads_stdin=True),
    "fread": Effects(arity=4, writes=(0,), reads_stdin=True),
    "getchar": Effects(wrapped=False, reads_stdin=True),
    **_rows("getc fgetc feof", Effects(arity=1, wrapped=False, stream=0, reads_stdin=True)),
    **_rows("rand random", replace(_SOURCE, source_bits=31)),
    "time": Effects(role="source", arity=1, writes=(0,), source_bits=32),
    "__VERIFIER_nondet_bool": replace(_SOURCE, source_bits=1),
    "__VERIFIER_assume": Effects(arity=1),
    "malloc": Effects(arity=1, allocates="heap"),
    "calloc": Effects(arity=2, allocates="heap"),
    "realloc": Effects(arity=2, reads=(0,), copies_pointers=True, allocates="heap", frees=True),
    "alloca": Effects(arity=1, allocates="stack"),
    "free": Effects(arity=1, frees=True),
    **_rows(
        "memcpy memmove",
        Effects(arity=3, reads=(1,), writes=(0,), copies_pointers=True, points_into=0),
    ),
    "memset": Effects(arity=3, writes=(0,), points_into=0),
    **_rows("memcmp strncmp", Effects(arity=3, reads=(0, 1))),
    "strcmp": Effects(arity=2, reads=(0, 1)),
    **_rows("strlen atoi atol atoll", Effects(arity=1, reads=(0,))),
    "strchr": Effects(arity=2, reads=(0,), points_into=0),
    "strcspn": Effects(arity=2, reads=(0, 1)),
    "strcpy": Effects(arity=2, reads=(1,), writes=(0,), points_into=0),
    "strncpy": Effects(arity=3, reads=(1,), writes=(0,), points_into=0),
    "strcat": Effects(arity=2, reads=(0, 1), writes=(0,), points_into=0),
    **_rows("abs labs llabs toupper tolower", Effects(arity=1, wrapped=False)),
    "printf": Effects(arity=1, reads=(0,), format=0),
    "fprintf": Effects(arity=2, reads=(1,), format=1, stream=0),
    "puts": Effects(arity=1, reads=(0,)),
    "fputs": Effects(arity=2, reads=(0,), stream=1),
    "fwrite": Effects(arity=4, reads=(0,), stream=3),
    **_rows("putc fputc", Effects(arity=2, wrapped=False, stream=1)),
    "fflush": Effects(arity=1, wrapped=False, stream=0),
    "putchar": Effects(role="pure", wrapped=False),
    **_rows("srand srandom", _INERT),
    **_rows("exit _exit _Exit", replace(_INERT, exits=True)),
    **_rows("sleep usleep", Effects(role="inert")),
    "__assert_fail": Effects(role="inert", raises="assertion"),
    "abort": Effects(role="inert", raises="crash"),
    **_rows(
        "ffs ffsl ffsll htonl htons ntohl ntohs isalnum isalpha isblank iscntrl isdigit isgraph "
        "islower isprint ispunct isspace isupper isxdigit "
        + " ".join(name + suffix for name in _MATHS.split() for suffix in ("", "f", "l")),
        Effects(role="pure", wrapped=False),
    ),
    **_rows("fopen fopen64 open open64", Effects(role="unknown")),
}


@dataclass(frozen=True)
class Library:
    """The table, with the user's changes to the set of input functions."""

    input_functions: Collection[str] = ()
    no_input_functions: Collection[str] = ()

    def __post_init__(self) -> None:
        for name in self.input_functions:
            if not name.isidentifier():
                raise InputError(f"{name!r} is not the name of a function")
        for name in self.no_input_functions:
            if _TABLE.get(name, UNKNOWN).role != "source" or name.startswith("__VERIFIER"):
                raise InputError(f"{name} is not a source of input that can run for real")

    def effects(self, external: ir.External) -> Effects:
        name, result = external.name, external.result
        known = _TABLE.get(name, UNKNOWN)
        if name in self.no_input_functions:
            return UNKNOWN
        if known.role == "source":
            return known
        if known is UNKNOWN and _ALIAS.sub(r"\1", name) in (*BLOCKED, "open", "fopen"):
            known = _BLOCKED
        if name in self.input_functions or name.startswith("__VERIFIER_nondet_"):
            if result is None or result.kind != "int":
                raise InputError(f"{name} cannot be an input: it returns no integer", external.at)
            return replace(_SOURCE, source_bits=1 if external.boolean else None)
        return known

    def called(self, call: ir.Call) -> tuple[str, Effects] | None:
        """The name and the effects of the external function that `call` names, if it names one."""
        match call.callee:
            case ir.Address(symbol=ir.External() as external):
                effects = self.effects(external)
                if len(call.arguments) < effects.arity:
                    raise InputError(f"too few arguments to {external.name}", call.at)
                return external.name, effects
        return None
