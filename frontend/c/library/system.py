"""Calls that could change things outside a run. One that has no model is never made."""

import re

_BLOCKED = """system popen fork Fork vfork forkpty clone daemon execl execle execlp execv execve
execveat execvp execvpe fexecve posix_spawn posix_spawnp wordexp kill killpg tgkill sigqueue
pidfd_send_signal prlimit process_vm_writev syscall dlopen dlmopen dlsym dlvsym ioctl ptrace socket
socketpair connect bind listen accept accept4 getaddrinfo getnameinfo gethostbyname gethostbyname2
gethostbyaddr res_query res_search res_send rcmd rexec syslog vsyslog remove unlink unlinkat rename
renameat renameat2 rmdir mkdir mkdirat mkdtemp mkfifo mkfifoat mknod mknodat mkstemp mkstemps
mkostemp mkostemps link linkat symlink symlinkat truncate chmod lchmod fchmod fchmodat chown fchown
lchown fchownat utime utimes lutimes futimes futimesat utimensat futimens setxattr lsetxattr
fsetxattr removexattr lremovexattr fremovexattr creat openat open_by_handle_at freopen setmntent
shm_open shm_unlink sem_open sem_unlink mq_open mq_unlink shmget shmat shmctl semget semop semctl
msgget msgsnd msgctl mount umount umount2 chroot swapon swapoff reboot settimeofday clock_settime
adjtime sethostname setdomainname"""
BLOCKED = _BLOCKED.split()
# glibc exports many functions under further names: __open64_2, _IO_popen, gethostbyname_r.
_ALIAS = re.compile(r"_*(?:libc_|IO_)?(.*?)(?:64)?(?:_2|_r|_chk|_nocancel)?(?:@.*)?$")


def is_blocked(name: str) -> bool:
    return _ALIAS.sub(r"\1", name) in (*BLOCKED, "open", "fopen")
