/* Says on stderr what no sanitizer does: that the run came to a statement, or that a signal ended it
   in a build without AddressSanitizer. symptoms.py reads the words. */
#include "support.h"

#include <ucontext.h>
#include <unwind.h>

void merger_say(const char *text) { REAL(write)(2, text, REAL(strlen)(text)); }

#ifdef __x86_64__
static const unsigned char TRAP[] = {0xcc};
#define GO_BACK(context) ((context)->uc_mcontext.gregs[REG_RIP]--)
#else
static const unsigned char TRAP[] = {0, 0, 0x20, 0xd4};
#define GO_BACK(context)
#endif

static unsigned char *const *stops, (*covered)[sizeof TRAP];
static size_t stop_count;

static void put(unsigned char *at, const unsigned char *bytes) {
    void *page = (void *)((size_t)at & -REAL(sysconf)(_SC_PAGESIZE));
    REAL(mprotect)(page, 1, PROT_READ | PROT_WRITE | PROT_EXEC);
    REAL(memcpy)(at, bytes, sizeof TRAP), __builtin___clear_cache(at, at + sizeof TRAP);
}

static void on_stop(int number, siginfo_t *info, void *context) {
    merger_say("\nmerger: the statement was reached\n");
    for (size_t i = stop_count; i--;)
        put(stops[i], covered[i]);
    GO_BACK((ucontext_t *)context);
}

void merger_set_breakpoints(unsigned char *const *addresses, size_t count) {
    static unsigned char room[1 << 12][sizeof TRAP];
    stops = addresses, covered = room, stop_count = count < 1 << 12 ? count : 1 << 12;
    for (size_t i = 0; i < stop_count; i++)
        REAL(memcpy)(covered[i], stops[i], sizeof TRAP), put(stops[i], TRAP);
    if (count)
        REAL(sigaction)(SIGTRAP, &(struct sigaction){.sa_sigaction = on_stop, .sa_flags = SA_SIGINFO}, NULL);
}

#ifndef __SANITIZE_ADDRESS__
static _Unwind_Reason_Code say_frame(struct _Unwind_Context *frame, void *left) {
    int is_exact;
    char text[24];
    size_t address = _Unwind_GetIPInfo(frame, &is_exact);
    REAL(sprintf)(text, " %#lx", address - !is_exact), merger_say(text);
    return --*(int *)left ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static void on_fault(int number) {
    merger_say("\nmerger: fatal signal ");
    merger_say(number == SIGSEGV ? "SEGV" : number == SIGABRT ? "ABRT" : number == SIGFPE ? "FPE"
               : number == SIGBUS ? "BUS" : "ILL");
    _Unwind_Backtrace(say_frame, &(int){64}), merger_say("\n");
    REAL(_exit)(1);
}

__attribute__((constructor(101))) static void report_faults(void) {
    static char spare[1 << 16];
    static const int faults[] = {SIGSEGV, SIGABRT, SIGFPE, SIGBUS, SIGILL};
    REAL(sigaltstack)(&(stack_t){.ss_sp = spare, .ss_size = sizeof spare}, NULL);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        REAL(sigaction)(faults[i], &(struct sigaction){.sa_handler = on_fault, .sa_flags = SA_ONSTACK}, NULL);
}
#endif
