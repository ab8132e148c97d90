/* Calls a libFuzzer harness that was built with AddressSanitizer.
   usage: sanitized [CHANNEL FILE]. Without arguments it makes one run, on stdin. */
#include "executor.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#include <unwind.h>

enum { ALLOCATION_WORK = 90, BLOCKED = 98 };

const u64 mn_run_work = 300, mn_branch_work = 4;
const int mn_lists_sides = 0;
u64 __merger_moved; /* assembly.py adds the size of each memcpy and the like */
static long blocks;

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);
__attribute__((weak)) int LLVMFuzzerInitialize(int *argc, char ***argv);
int __sanitizer_install_malloc_and_free_hooks(void (*)(const volatile void *, size_t),
                                              void (*)(const volatile void *));

static void call_on(const struct text *text) {
    u8 *data = malloc(text->size);
    LLVMFuzzerTestOneInput(memcpy(data, text->bytes, text->size), text->size);
    free(data);
}

void mn_call(void) {
    mn->asked[N_STDIN_PART] = 1, __merger_moved = blocks = 0;
    call_on(&mn->input[N_STDIN_PART]);
    mn->more_work += __merger_moved / 16, mn_words[N_LEAKING_RUNS] += blocks > 0;
}

static void allocated(const volatile void *block, size_t size) {
    if (mn)
        blocks++, mn->more_work += ALLOCATION_WORK + lesser(size, 1 << 30) / 24;
}

static void freed(const volatile void *block) { blocks--; }

/* Failures */

void mn_killed(int status) {
    if (WIFSIGNALED(status) || WEXITSTATUS(status) == BLOCKED)
        mn->is_lost = 1, mn_fail(status, N_ENDED);
}

/* The first frame is the caller's own, and the next few are the sanitizer's. */
static _Unwind_Reason_Code find_place(struct _Unwind_Context *frame, void *found) {
    extern char __executable_start[], etext[];
    u64 *places = found, place = _Unwind_GetIP(frame);
    if (place >= (u64)__executable_start && place < (u64)etext)
        places[places[0] != 0] = place;
    return places[1] ? _URC_END_OF_STACK : _URC_NO_REASON;
}

/* It comes before the report, which takes far longer than a run. */
void __asan_on_error(void) {
    u64 places[2] = {0};
    if (!mn)
        return;
    _Unwind_Backtrace(find_place, places);
    mn->is_lost = 1, mn_fail(places[1], N_FAILED);
    _exit(1);
}

/* The program's calls that have effects, or that read real files, are linked to these. */
void __merger_blocked(void) { _exit(BLOCKED); }

static const char *sink(const char *name) {
    if (strcmp(name, "/dev/null"))
        __merger_blocked();
    return name;
}

FILE *__merger_fopen(const char *name, const char *mode) { return fopen(sink(name), mode); }
int __merger_open(const char *name, int flags) { return open(sink(name), flags & O_ACCMODE); }

/* The sanitizer's own versions of these functions call back. */

static u64 length_of(const volatile char *text, u64 most) { /* strnlen would check it */
    u64 length = 0;
    while (length < lesser(most, LONGEST_OPERAND) && text[length])
        length++;
    return length;
}

static void compared(void *caller, const char *left, const char *right, size_t most, int result) {
    if (result && mn && mn->is_running && mn->is_watching)
        mn_compared_texts((u64)caller, left, length_of(left, most), right, length_of(right, most));
}

#define HOOK(name, ...) void __sanitizer_weak_hook_##name(void *caller, const char *a, __VA_ARGS__)
HOOK(strcmp, const char *b, int result) { compared(caller, a, b, -1, result); }
HOOK(strcasecmp, const char *b, int result) { compared(caller, a, b, -1, result); }
HOOK(strncmp, const char *b, size_t most, int result) { compared(caller, a, b, most, result); }
HOOK(strncasecmp, const char *b, size_t most, int result) { compared(caller, a, b, most, result); }
HOOK(strstr, const char *b, char *result) { compared(caller, a, b, -1, !result); }
HOOK(strcasestr, const char *b, char *result) { compared(caller, a, b, -1, !result); }

HOOK(memcmp, const char *b, size_t size, int result) {
    if (result)
        mn_compared_texts((u64)caller, a, size, b, size);
}

HOOK(memmem, size_t size, const char *b, size_t length, void *result) {
    if (!result)
        mn_compared_texts((u64)caller, a, size, b, length);
}

int main(int count, char **arguments) {
    static char name[] = "program", *words[] = {name, NULL}, **argv = words;
    static int argc = 1;
    static struct text given;
    if (poll(&(struct pollfd){.fd = count < 3 ? 2 : atoi(arguments[1])}, 1, 0) > 0)
        return 97; /* the driver has gone already */
    if (count < 3)
        given.size = fread(given.bytes, 1, sizeof given.bytes, stdin);
    if (LLVMFuzzerInitialize)
        LLVMFuzzerInitialize(&argc, &argv);
    if (count < 3)
        call_on(&given), _exit(0);
    __sanitizer_install_malloc_and_free_hooks(allocated, freed);
    mn_serve(atoi(arguments[1]), atoi(arguments[2]));
}
