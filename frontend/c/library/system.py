"""Rows for sources of values and for calls into the operating system."""

import re
from dataclasses import replace

from merger.frontend.c.library.effects import INERT, SOURCE, Effects, rows

_BLOCKED = Effects(role="blocked", wrapped=False)
BLOCKED = rows(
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


def is_blocked(name: str) -> bool:
    """For a name that has no row."""
    return _ALIAS.sub(r"\1", name) in (*BLOCKED, "open", "fopen")


ROWS: dict[str, Effects] = {
    **rows("rand random lrand48 clock", replace(SOURCE, source_bits=31)),
    "arc4random": SOURCE,
    "time": Effects(role="source", arity=1, writes=(0,), source_bits=32),
    "__VERIFIER_nondet_bool": replace(SOURCE, source_bits=1),
    **rows("srand srandom srand48", INERT),
    # The primitives of the functions under `source`.
    "__merger_draw": Effects(arity=3, reads=(0,), takes_input=True),
    **rows("__merger_answer __merger_one_of", Effects(arity=4, reads=(0,), takes_input=True)),
    "__merger_is_fixed": Effects(arity=2, reads=(0,), takes_input=True),
    "__merger_nth_random": Effects(role="pure", arity=2),
    "__merger_gap": Effects(arity=1, reads=(0,), stateful=True),
    "__merger_expect_signal": Effects(arity=1, stateful=True),
    "__merger_input_bytes": Effects(arity=3, reads=(2,), writes=(0,), takes_input=True),
    "__merger_receive": Effects(arity=2, writes=(0,), takes_input=True),
    "__merger_named_input": Effects(arity=4, reads=(3,), writes=(0,), takes_input=True),
    **rows("__merger_argument_block __merger_argv_block", Effects(arity=1, allocates="stack")),
    "__merger_beyond": Effects(arity=1, reads=(0,), stateful=True),
    "__merger_each_value": Effects(arity=1),
    "__merger_check_read": Effects(arity=2, reads=(0,)),
    **rows("__merger_line_length __merger_ascii_prefix", Effects(arity=2, reads=(0,))),
    "__merger_parse_address": Effects(arity=3, reads=(0,)),
}
