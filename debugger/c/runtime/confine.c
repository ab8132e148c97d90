/* Limits the process before any of the program's code, or its libraries', can run. The unmodified
   program links this file too. It calls nothing, since the program may define any name. */
#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/prctl.h>
#include <linux/resource.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/syscall.h>

#define LARGEST_FILE (64ul << 20)

#ifdef __x86_64__
#define ARCHITECTURE AUDIT_ARCH_X86_64
static long kernel(long number, long first, long second, long third) {
    __asm__ volatile("xor %%r10d, %%r10d; xor %%r8d, %%r8d; syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third)
                     : "rcx", "r8", "r10", "r11", "memory");
    return number;
}
#else
#define ARCHITECTURE AUDIT_ARCH_AARCH64
static long kernel(long number, long first, long second, long third) {
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = first, x1 __asm__("x1") = second;
    register long x2 __asm__("x2") = third, x3 __asm__("x3") = 0, x4 __asm__("x4") = 0;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4) : "memory");
    return x0;
}
#endif

static void lower(int resource, unsigned long most) {
    struct rlimit limit = {0};
    if (kernel(SYS_getrlimit, resource, (long)&limit, 0) == 0) {
        limit.rlim_cur = limit.rlim_max = limit.rlim_cur < most ? limit.rlim_cur : most;
        kernel(SYS_setrlimit, resource, (long)&limit, 0);
    }
}

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define IF(test, value, length) BPF_JUMP(BPF_JMP | (test) | BPF_K, value, 0, length)
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
#define FAIL(error) BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (error))
#define REFUSE(call) IF(BPF_JEQ, SYS_##call, 1), FAIL(EPERM)
#define ONLY_IF(call, test, value) \
    IF(BPF_JEQ, SYS_##call, 4), LOAD(args[0]), IF(test, value, 1), ALLOW, FAIL(EPERM)

/* The lowered program opens its journal here, which is out of its reach afterwards. */
__attribute__((weak)) void __merger_before_confinement(int count, char **arguments);

static void confine(int count, char **arguments, char **variables) {
    if (__merger_before_confinement)
        __merger_before_confinement(count, arguments);
    lower(RLIMIT_CORE, 0), lower(RLIMIT_FSIZE, LARGEST_FILE);
    unsigned self = kernel(SYS_getpid, 0, 0, 0);
    struct sock_filter rules[] = {
        LOAD(arch), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ARCHITECTURE, 1, 0), FAIL(ENOSYS),
        LOAD(nr), IF(BPF_JGE, 0x40000000, 1), FAIL(ENOSYS), /* x32 has numbers of its own */
        REFUSE(socket), REFUSE(connect), REFUSE(bind), REFUSE(listen), REFUSE(io_uring_setup),
        REFUSE(execve), REFUSE(execveat), REFUSE(pidfd_send_signal), REFUSE(process_vm_writev),
#ifdef SYS_fork
        REFUSE(fork), REFUSE(vfork),
#endif
        /* A filter cannot read clone3's flags. This error makes glibc fall back on clone. */
        IF(BPF_JEQ, SYS_clone3, 1), FAIL(ENOSYS),
        /* Threads, and the tracer that LeakSanitizer starts at exit. */
        ONLY_IF(clone, BPF_JSET, CLONE_THREAD | CLONE_UNTRACED),
        ONLY_IF(kill, BPF_JEQ, self), ONLY_IF(tgkill, BPF_JEQ, self),
        ONLY_IF(rt_sigqueueinfo, BPF_JEQ, self), ONLY_IF(rt_tgsigqueueinfo, BPF_JEQ, self),
        ALLOW,
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    /* Without seccomp these fail, and the stand-ins are the only line. */
    kernel(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1, 0);
    kernel(SYS_prctl, PR_SET_SECCOMP, SECCOMP_MODE_FILTER, (long)&filter);
}

/* An ordinary constructor would run after those of shared libraries. */
__attribute__((section(".preinit_array"), used)) static __typeof__(confine) *const first = confine;
