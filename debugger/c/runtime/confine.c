/* Limits the process before any of the program's code, or its libraries', can run. The unmodified
   program links this file too. It calls nothing, since the program may define any name.
   The rules come from the driver: see debugger/confinement. */
#include <linux/filter.h>
#include <linux/prctl.h>
#include <linux/seccomp.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#define LARGEST_FILE (64ul << 20)
enum { LANDLOCK_RESTRICT_SELF = 446, DIGITS = 8, UNCONFINED = 97, KILLED = 9 };

#ifdef __x86_64__
static long kernel(long number, long first, long second, long third) {
    __asm__ volatile("xor %%r10d, %%r10d; xor %%r8d, %%r8d; syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third)
                     : "rcx", "r8", "r10", "r11", "memory");
    return number;
}
#else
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

static long must(long result) {
    if (result < 0)
        kernel(SYS_exit_group, UNCONFINED, 0, 0);
    return result;
}

static const char *supervisor_in(char **variables) {
    for (; *variables; variables++) {
        const char *name = "MERGER_CONFINEMENT=", *text = *variables;
        while (*name && *name == *text)
            name++, text++;
        if (!*name)
            return text;
    }
    return 0;
}

static int number_at(const char *text) {
    int number = 0;
    for (int i = 0; i < DIGITS; i++)
        number = 10 * number + text[i] - '0';
    return number;
}

static void hand_over(int listener, int channel) {
    static struct { struct cmsghdr header; int descriptor; } rights = {
        {.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
    static struct iovec text = {".", 1};
    static struct msghdr message = {
        .msg_iov = &text, .msg_iovlen = 1, .msg_control = &rights, .msg_controllen = sizeof rights};
    rights.descriptor = listener;
    must(kernel(SYS_sendmsg, channel, (long)&message, 0));
    kernel(SYS_close, listener, 0, 0);
}

static void enter(int channel, int ruleset) {
    static struct { long flags; struct sock_filter rules[511]; } policy;
    static struct iovec room = {&policy, sizeof policy};
    static struct msghdr message = {.msg_iov = &room, .msg_iovlen = 1};
    long size = must(kernel(SYS_recvmsg, channel, (long)&message, MSG_PEEK)) - sizeof policy.flags;
    struct sock_fprog filter = {size / sizeof *policy.rules, policy.rules};
    kernel(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1, 0);
    if (ruleset)
        must(kernel(LANDLOCK_RESTRICT_SELF, ruleset, 0, 0)), kernel(SYS_close, ruleset, 0, 0);
    long listener = kernel(SYS_seccomp, SECCOMP_SET_MODE_FILTER, policy.flags, (long)&filter);
    if (policy.flags) /* a kernel that cannot supervise may have no seccomp at all */
        hand_over(must(listener), channel);
    kernel(SYS_close, channel, 0, 0);
}

/* The lowered program opens its journal here, which is out of its reach afterwards. */
__attribute__((weak)) void __merger_before_confinement(int count, char **arguments);

static void confine(int count, char **arguments, char **variables) {
    if (__merger_before_confinement)
        __merger_before_confinement(count, arguments);
    kernel(SYS_prctl, PR_SET_PDEATHSIG, KILLED, 0);
    lower(RLIMIT_CORE, 0), lower(RLIMIT_FSIZE, LARGEST_FILE);
    const char *descriptors = supervisor_in(variables);
    if (descriptors)
        enter(number_at(descriptors), number_at(descriptors + DIGITS));
}

/* An ordinary constructor would run after those of shared libraries. */
__attribute__((section(".preinit_array"), used)) static __typeof__(confine) *const first = confine;
