/* The loop of an executor: the driver's inputs first, then work on one kept input after another. */
#include "executor.h"

/* The work on one input, and the least and the most runs that it is spent on. */
enum { SLICE_WORK = 1000000, LEAST_RUNS = 4, MOST_RUNS = 128 };
/* Solving gets one part in so many of the work at most. It is for new inputs, and a few old ones. */
enum { SOLVING_PARTS = 10, PICKS_FOR_A_SOLVING = 16 };

struct text *mn_base; /* the input that is being worked on */
static struct {
    u64 solving_work;
    const struct entry *entry;
    int solves, is_beginning;
    u32 kind; /* of the entry that the present run would make */
} *known;

void mn_start_search(void) {
    mn_base = mn_share(N_PARTS * sizeof *mn_base), known = mn_share(sizeof *known);
}

void mn_restore(void) {
    for (u32 part = 0; part < N_PARTS; part++)
        copy_text(&mn->input[part], &mn_base[part]);
}

static void take_given(void) {
    const struct entry *entry = (const void *)(mn_file + N_INBOX + mn_words[N_TAKEN]);
    mn_words[N_TAKEN] += mn_size_of(entry);
    known->kind = entry->kind, mn_load(entry, mn->input), mn_run(), mn_judge(entry->kind);
    known->kind = N_KEPT;
}

/* Kept inputs are as short as can be, so most changes would only make them run out. Random bytes
   also show which of them a comparison has read. */
static void lengthen(u32 part) {
    struct text *text = &mn_base[part];
    u32 size = lesser(text->size + 1 + below(8u << below(6)), longest(part));
    while (mn->asked[part] && text->size < size)
        text->bytes[text->size++] = below(256);
}

/* Past its end a part gives zeros. They are written out, so that mutations can find them.
   Returns how many parts the program reads, and lists them. */
static u32 begin(const struct entry *entry, u32 *parts) {
    static const struct entry empty;
    mn_load(entry ? entry : &empty, mn_base);
    if (entry && one_in(3))
        lengthen(N_STDIN_PART), lengthen(N_VALUE_PART);
    mn_restore(), mn_observe();
    u32 count = 0;
    for (u32 part = 0; part < N_PARTS; part++) {
        struct text *text = &mn_base[part];
        u32 asked = lesser(mn->asked[part], longest(part));
        if (part == N_VALUE_PART || part == N_OUTCOME_PART) {
            if (asked > text->size)
                memset(text->bytes + text->size, 0, asked - text->size);
            text->size = asked;
        }
        /* A failing call mostly ends the run, so those are tried less often. */
        for (u32 share = part == N_OUTCOME_PART ? 1 : 4; mn->asked[part] && share--;)
            parts[count++] = part;
    }
    return mn_restore(), count;
}

/* Each mutation is run, and some are then built upon. */
static void mutate(const u32 *parts, u32 count) {
    u64 last_work = mn_words[N_WORK] + SLICE_WORK;
    for (u32 runs = 0; runs < LEAST_RUNS || (runs < MOST_RUNS && mn_words[N_WORK] < last_work); runs++) {
        u32 part = count ? parts[below(count)] : N_STDIN_PART;
        while (one_in(3))
            mn_mutate(part);
        u64 work = mn_words[N_WORK];
        u32 mutation = mn_mutate(part);
        enum found found = mn_try_repaired();
        mn_credit(mutation, mn_words[N_WORK] - work, found == NEW_BRANCH);
        if (!one_in(3))
            mn_restore();
    }
}

static void work_on(const struct entry *entry, int solves) {
    u32 parts[4 * N_PARTS];
    known->entry = entry, known->solves = solves, known->is_beginning = 1;
    u32 count = begin(entry, parts);
    u64 work = mn_words[N_WORK];
    known->is_beginning = 0;
    if (solves)
        mn_solve(), known->solving_work += mn_words[N_WORK] - work;
    mutate(parts, count);
}

void mn_search(void) {
    while (!mn_is_over()) {
        if (mn_words[N_TAKEN] < mn_words[N_GIVEN]) {
            take_given();
            continue;
        }
        int may_solve = known->solving_work < mn_words[N_WORK] / SOLVING_PARTS;
        const struct entry *unsolved = may_solve ? mn_unsolved() : NULL;
        const struct entry *entry = unsolved ? unsolved : mn_pick();
        /* Even a few runs of a slow input take more than a slice, so it gets fewer slices. */
        for (u32 left = 8; !unsolved && entry && left--; entry = mn_pick())
            if (one_in(1 + entry->work * 2 * LEAST_RUNS / SLICE_WORK))
                break;
        work_on(entry, unsolved || (may_solve && one_in(PICKS_FOR_A_SOLVING)));
    }
}

/* An input whose run ends its process is worked on by the server, with a fork for each run. */
void mn_take_over(void) {
    mn_judge(known->kind);
    known->kind = N_KEPT;
    if (known->is_beginning)
        work_on(known->entry, known->solves);
}
