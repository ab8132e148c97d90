/* Tells new failures from old ones, and shrinks the input of each before it is logged. */
#include "executor.h"

enum { PLACES = 4096, MOST_SHRINKING = 6000, SHRINKING_WORK = 100000000 };

static struct failure { u64 place, count; } *failures;
static struct text *failing; /* the smallest so far, of the part that is being shrunk */
static u8 *unshrunk;
static u64 last_run, last_work, excess;

void mn_start_failures(void) {
    failures = mn_share(PLACES * sizeof *failures), failing = mn_share(sizeof *failing);
    unshrunk = mn_share(sizeof mn->input + PAGE);
}

/* The first input for a place may not replay, so a few later ones are reported too. */
int mn_fail(u64 place, u32 ending) {
    place = mn_mix(place) | 1;
    if (mn->failure || (mn->wanted && mn->wanted != place))
        return 0;
    if (!mn->wanted) {
        struct failure *it = &failures[place / 2 % PLACES];
        if (it->place != place)
            *it = (struct failure){place, 0};
        u64 times = ++it->count;
        if (times != 1 && (ending != N_FAILED || (times != 16 && times != 1024)))
            return 0;
    }
    return mn->failure = place, mn->ending = ending, 1;
}

static int fails_again(void) {
    return mn_run(), mn_charge(), mn->failure != 0;
}

static int may_shrink(void) { return mn_words[N_RUNS] < last_run && mn_words[N_WORK] < last_work; }

/* Keeps a change to `text` if the run still fails, with no more excess than `most`. */
static void try_change(struct text *text, u64 most) {
    if (fails_again() && mn->excess <= most)
        excess = mn->excess, copy_text(failing, text);
    else
        copy_text(text, failing);
}

/* Takes out ever smaller pieces, brings an overrun near its object, where a sanitizer can see it,
   and then makes the bytes that do not matter plain. */
static void shrink(u32 part) {
    struct text *text = &mn->input[part];
    copy_text(failing, text);
    for (u32 piece = LONGEST_TEXT; piece; piece /= 2)
        for (u32 end = piece / 2 < text->size ? text->size : 0; end && may_shrink();) {
            u32 removed = lesser(piece, end);
            end -= removed, mn_replace(text, end, removed, NULL, 0), try_change(text, excess);
        }
    for (u32 left = text->size ? MOST_SHRINKING / 3 : 0; left-- && excess && may_shrink();) {
        mn_mutate(part);
        if (text->size <= failing->size + 2)
            try_change(text, excess - 1);
        copy_text(text, failing);
    }
    u8 plain = part == N_VALUE_PART || part == N_OUTCOME_PART ? 0 : 'a';
    for (u32 at = text->size; at-- && may_shrink();)
        if (plain ? text->bytes[at] < ' ' || text->bytes[at] > '~' : text->bytes[at])
            text->bytes[at] = plain, try_change(text, excess);
}

static void unshrink(void) {
    const struct entry *first = (const struct entry *)unshrunk;
    for (u32 field = 0; field < N_FIELDS; field++) {
        struct text *text = &mn->input[field];
        memcpy(text->bytes, mn_field(first, field), text->size = first->sizes[field]);
    }
}

/* A failure that does not come again is reported as it was. */
void mn_report(u64 work) {
    u32 ending = mn->ending;
    if (ending == N_FAILED) {
        mn_written(unshrunk, N_FIELDS, ending, work);
        mn->wanted = mn->failure;
        last_run = mn_words[N_RUNS] + MOST_SHRINKING, last_work = mn_words[N_WORK] + SHRINKING_WORK;
        excess = mn->excess;
        for (u32 part = fails_again() ? N_PARTS : 0; part--;)
            shrink(part);
        if (!fails_again())
            unshrink();
        mn->wanted = 0;
    }
    mn_logged(ending, work);
}

void mn_recover_failure(void) {
    if (mn->wanted)
        unshrink(), mn->failure = mn->wanted, mn->wanted = 0, mn->ending = N_FAILED, mn->is_lost = 1;
}
