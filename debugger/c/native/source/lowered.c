/* Runs the lowered program again and again in one process, and puts it back as it was each time. */
#include "../../runtime/internal.h"
#include "executor.h"

#include <errno.h>
#include <setjmp.h>
#include <stdio_ext.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum { STEP_WORK = 6, STDIN_WORK = 2500, NEAR = 8 };

const u64 mn_run_work = 300, mn_branch_work = 15;
const int mn_lists_sides = 1;
int m_native, m_compares, m_foreign;
extern u8 __start_merger_state[], __stop_merger_state[];
static u8 *first_state;
static jmp_buf run_ended;

static void give_stdin(const struct text *text) {
    __fpurge(stdin), fflush(stdin), clearerr(stdin);
    if (pwrite(0, text->bytes, text->size, 0) < 0 || ftruncate(0, text->size) < 0)
        _exit(97);
    lseek(0, 0, SEEK_SET);
    mn->asked[N_STDIN_PART] = 1, mn->more_work += STDIN_WORK;
}

void mn_call(void) {
    mn_rewind_tape();
    if (mn_words[N_READS_STDIN])
        give_stdin(&mn->input[N_STDIN_PART]);
    m_compares = mn->is_watching, errno = 0;
    if (!_setjmp(run_ended))
        m_run();
    mn->more_work += m_steps * STEP_WORK, mn_tape_ended();
    if (m_foreign) /* what a call without a model has changed cannot be put back */
        _exit(0);
    if (mn_words[N_PERSISTS]) {
        u64 size = __stop_merger_state - __start_merger_state;
        mn->more_work += (size + m_reset_objects()) / 16, m_reset_windows();
        memcpy(__start_merger_state, first_state, size);
    }
}

void m_end_run(void) { _longjmp(run_ended, 1); }
void m_abandon_run(void) { mn->is_lost = 1, m_end_run(); }

/* A fault in the library's code is the user's call's. The record's third word begins its kind. */
void m_heard(const u64 *record, u64 words) {
    u64 place = mn_mix((*record & ~0xfffffff0ul) + 1) + record[1] + (words > 2 ? record[2] : 0);
    struct text *kept = &mn->input[N_FAULT_RECORD];
    if (m_top->hidden)
        place = mn_mix(place) + m_user_frame()->site;
    if (!mn_fail(place, (*record & 15) == M_FAULT ? N_FAILED : N_ENDED))
        return;
    memcpy(kept->bytes, record, kept->size = 8 * words);
    if (words > 10 && !memcmp(record + 2, "out-of-bounds", 13)) { /* see describe in journal.c */
        u64 offset = record[6], size = record[7], index = record[9];
        u64 reach = ((s64)offset < 0 ? -offset : offset) / 2 + ((s64)index < 0 ? -index : index) / 2;
        mn->excess = reach > size / 2 + NEAR ? reach : 0;
    }
}

void mn_killed(int status) {
    if (WIFSIGNALED(status))
        mn->is_lost = 1, mn_fail(status, N_ENDED);
}

void m_serve(int channel, int file) {
    u64 size = __stop_merger_state - __start_merger_state;
    int text = syscall(SYS_memfd_create, "stdin", 0);
    dup2(text, 0), close(text);
    m_native = 1, m_load(), m_mark_objects();
    first_state = memcpy(malloc(size), __start_merger_state, size);
    mn_serve(channel, file);
}
