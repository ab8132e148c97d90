/* Judges each run, keeps the inputs that did something new, and picks among them.

   A feature is a side of a branch, or the rough number of times that a run took it. Each has the
   smallest input that is known to show it. The features that the fewest runs have shown are worked
   on most, since the least is known about what lies behind them. */
#include "executor.h"

enum { LEVELS = 16, STORE = 64 << 20 };

/* An input with fewer bytes than `bar` - 1 takes the feature over. Any does while it is 0. */
static struct feature { u32 bar, runs; } *features;
static const struct entry **smallest, **entries, **unsolved;
static u32 *sides, *counts, *gained;
static u8 *store;
static struct { u32 sides, counts, entries, unsolved, stored; } *known;

void mn_start_corpus(void) {
    u64 count = (u64)SIDE_COUNT * LEVELS;
    features = mn_share(count * sizeof *features), smallest = mn_share(count * sizeof *smallest);
    entries = mn_share(count * sizeof *entries), unsolved = mn_share(count * sizeof *unsolved);
    sides = mn_share(4 * count), counts = mn_share(4 * count), gained = mn_share(4 * count);
    store = mn_share(STORE), known = mn_share(sizeof *known);
}

/* Counting */

static u32 level_of(u32 hits) { return hits < 4 ? hits - 1 : lesser(32 - __builtin_clz(hits), 12); }

static u32 input_size(void) {
    u32 size = 0;
    for (u32 part = 0; part < N_PARTS; part++)
        size += mn->input[part].size;
    if (mn->asked[N_STDIN_PART] && mn->input[N_STDIN_PART].size > mn_words[N_LONGEST_RUN])
        mn_words[N_LONGEST_RUN] = mn->input[N_STDIN_PART].size;
    return size;
}

/* Clears the counters, charges the run's work and returns it. `gained` gets the features of which
   the input is the smallest. Most of the executor's own time is spent here. */
static u64 count(u32 size, u32 *gain) {
    typedef u64 block __attribute__((vector_size(16), may_alias));
    struct feature *const all = features;
    u32 *const hits = __start_merger_hits, *next = gained, side_count = SIDE_COUNT;
    u8 *taken = mn->input[N_SIDES].bytes;
    u64 sum = 0;
    if (mn_lists_sides)
        memset(taken, 0, mn->input[N_SIDES].size = lesser(side_count / 8, LONGEST_TEXT));
    for (u32 first = 0; first < side_count; first += 16) {
        block *four = (block *)(hits + first), any = four[0] | four[1] | four[2] | four[3];
        if (!(any[0] | any[1]))
            continue;
        u32 bits = 0;
        for (u32 i = 0; i < 16; i++)
            bits |= (hits[first + i] != 0) << i;
        if (mn_lists_sides && first / 8 < LONGEST_TEXT)
            taken[first / 8] = bits, taken[first / 8 + 1] = bits >> 8;
        for (; bits; bits &= bits - 1) {
            u32 side = first + __builtin_ctz(bits), counted = level_of(hits[side]) * side_count + side;
            sum += hits[side], all[side].runs++, all[counted].runs += counted != side;
            *next = side, next += size < all[side].bar - 1;
            *next = counted, next += counted != side && size < all[counted].bar - 1;
        }
        four[0] = four[1] = four[2] = four[3] = (block){0};
    }
    u64 work = mn_run_work + side_count / 16 + sum * mn_branch_work + mn->more_work;
    mn->more_work = 0, *gain = next - gained;
    if ((mn_words[N_WORK] += work) < mn->least_work)
        mn_words[N_WORK] = mn->least_work;
    return work;
}

void mn_charge(void) {
    u32 gain;
    count(-1, &gain);
}

/* Judging */

static const struct entry *stored(u64 work) {
    if (known->stored + sizeof mn->input > STORE)
        return NULL;
    struct entry *entry = mn_written(store + known->stored, N_PARTS, N_KNOWN, work);
    return known->stored += mn_size_of(entry), entry;
}

static enum found keep(u32 gain, u32 size, u32 kind, u64 work) {
    enum found found = NOTHING;
    for (u32 i = 0; i < gain; i++)
        if (!features[gained[i]].bar && found != NEW_BRANCH)
            found = gained[i] < SIDE_COUNT ? NEW_BRANCH : NEW_COUNT;
    const struct entry *entry = found ? mn_logged(kind, work) : stored(work);
    for (u32 i = 0; entry && i < gain; i++) {
        u32 feature = gained[i];
        smallest[feature] = entry;
        if (!features[feature].bar && feature < SIDE_COUNT)
            sides[known->sides++] = feature;
        else if (!features[feature].bar)
            counts[known->counts++] = feature;
        features[feature].bar = size - size / 8 + 1;
    }
    if (entry && found)
        entries[known->entries++] = entry;
    if (entry && found == NEW_BRANCH && kind == N_KEPT)
        unsolved[known->unsolved++] = entry, mn_words[N_PROGRESS] = mn_words[N_WORK];
    return entry ? found : NOTHING;
}

enum found mn_judge(u32 kind) {
    mn_recover_failure();
    u32 gain, size = input_size(), record = mn->input[N_FAULT_RECORD].size;
    u64 work = count(size, &gain);
    enum found found = NOTHING;
    mn->input[N_FAULT_RECORD].size = 0;
    if (gain && !mn->is_lost)
        found = keep(gain, size, kind, work);
    if (mn->failure)
        mn->input[N_FAULT_RECORD].size = record, mn_report(work);
    return found;
}

enum found mn_try(void) { return mn_run(), mn_judge(N_KEPT); }

/* Picking */

const struct entry *mn_any(void) {
    if (!known->sides)
        return NULL;
    return one_in(2) ? entries[below(known->entries)] : smallest[sides[below(known->sides)]];
}

const struct entry *mn_unsolved(void) { return known->unsolved ? unsolved[--known->unsolved] : NULL; }

/* The rarest of a few, for its cost. A side whose twin no run has taken counts as rarer. */
const struct entry *mn_pick(void) {
    enum { RUNS_FOR_A_PICK = 64, MOST_COMPARED_BITS = 7 };
    if (!known->sides || one_in(8))
        return mn_any();
    int by_count = known->counts && one_in(4);
    u32 best = 0;
    u64 least = -1;
    for (u32 left = 1 << below(MOST_COMPARED_BITS); left--;) {
        u32 feature = by_count ? counts[below(known->counts)] : sides[below(known->sides)];
        u64 score = features[feature].runs * (smallest[feature]->work / 1024 + 8);
        if ((score *= by_count || features[feature ^ 1].bar ? 4 : 1) < least)
            least = score, best = feature;
    }
    features[best].runs += RUNS_FOR_A_PICK;
    return smallest[best];
}
