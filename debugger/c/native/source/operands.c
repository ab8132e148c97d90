/* Passes comparisons without a solver. An operand is often a plain copy of some bytes of the input,
   and then the other operand can take their place (Aschermann and others, "REDQUEEN", NDSS 2019). */
#include "executor.h"

enum { MOST_RUNS = 768, MOST_WORK = 8000000, MOST_PLACES = 6, MOST_REPAIRS = 8, MOST_CHECKSUMS = 32 };
/* After each so many repairs that found nothing, a checksum is mended less often. */
enum { IDLE_REPAIRS = 8192, RAREST_REPAIR = 8 };

/* Where `sought` is found, `removed` bytes give way to `put`. */
struct swap { u32 sought_size, removed, put_size; u8 sought[LONGEST_OPERAND], put[LONGEST_OPERAND]; };

static struct {
    struct comparisons observed; /* on the input that is being worked on */
    u32 checksum_count, checksums[MOST_CHECKSUMS];
} *known;

void mn_start_operands(void) {
    known = mn_share(sizeof *known), mn_sites = mn_share(SITE_COUNT * sizeof *mn_sites);
}

static void watch_checksums_only(void) {
    memset(__start_merger_sites, 0, SITE_COUNT), mn->is_watching = known->checksum_count;
    for (u32 i = 0; i < known->checksum_count; i++)
        __start_merger_sites[known->checksums[i]] = 1;
}

void mn_observe(void) {
    memset(__start_merger_sites, mn->is_watching = 1, SITE_COUNT);
    mn_run();
    watch_checksums_only();
    u32 count = known->observed.count = mn->compared.count;
    memcpy(known->observed.items, mn->compared.items, count * sizeof(struct operands));
    mn_judge(N_KEPT);
}

const struct operands *mn_some_operands(void) {
    return known->observed.count ? &known->observed.items[below(known->observed.count)] : NULL;
}

/* Spelling */

static long extended(u64 number, u32 width) { return (long)(number << (64 - 8 * width)) >> (64 - 8 * width); }

u32 mn_spell(u64 number, u32 width, u32 form, u8 *to) {
    if (form <= BIG) {
        for (u32 at = 0; at < width; at++)
            to[form == BIG ? width - 1 - at : at] = number >> 8 * at;
        return width;
    }
    u32 base = form == DECIMAL ? 10 : form == OCTAL ? 8 : 16, size = 0;
    if (form == DECIMAL && width > 1 && extended(number, width) < 0)
        to[size++] = '-', number = -extended(number, width);
    for (u64 rest = number; size++, rest /= base;)
        ;
    for (u32 at = size; to[--at] = "0123456789abcdef"[number % base], number /= base;)
        ;
    return size;
}

/* The fewest bytes from which the number could have been widened. */
static u32 width_of(u64 number, u32 width) {
    u32 needed = 1;
    while (needed < width && number >> 8 * needed && extended(number, needed) != extended(number, width))
        needed++;
    return needed;
}

/* Gives the operand on this `side` the value of the other, plus `more`. A text has two forms: all
   of it is replaced, or the other is written over its beginning. */
static int swap_for(const struct operands *it, u32 side, u32 form, long more, struct swap *swap) {
    if (!it->width) {
        if (form > BIG)
            return 0;
        memcpy(swap->sought, it->texts[side], LONGEST_OPERAND);
        memcpy(swap->put, it->texts[!side], LONGEST_OPERAND);
        swap->put_size = it->sizes[!side];
        swap->sought_size = form == LITTLE ? it->sizes[side] : lesser(it->sizes[side], 2);
        swap->removed = form == LITTLE ? swap->sought_size : swap->put_size;
        return 1;
    }
    u64 held = it->numbers[side], wanted = (it->numbers[!side] + more) & -1ul >> (64 - 8 * it->width);
    u32 one = width_of(held, it->width), other = width_of(wanted, it->width);
    u32 width = form > BIG ? it->width : one > other ? one : other;
    swap->removed = swap->sought_size = mn_spell(held, width, form, swap->sought);
    swap->put_size = mn_spell(wanted, width, form, swap->put);
    return form == LITTLE || (form == BIG ? width > 1 : it->width > 1 && wanted > 9);
}

/* The first place from `at` on, or -1. An empty text is found at the end. */
static int place_of(const struct swap *swap, const struct text *text, u32 at) {
    if (!swap->sought_size)
        return at <= text->size ? (int)text->size : -1;
    for (; at + swap->sought_size <= text->size; at++) {
        u32 same = 0;
        while (same < swap->sought_size && text->bytes[at + same] == swap->sought[same])
            same++;
        if (same == swap->sought_size)
            return at;
    }
    return -1;
}

static int some_place_of(const struct swap *swap, const struct text *text) {
    int at = place_of(swap, text, below(text->size));
    return at < 0 ? place_of(swap, text, 0) : at;
}

static int apply(const struct swap *swap, struct text *text, int at) {
    return at >= 0 && mn_replace(text, at, lesser(swap->removed, text->size - at), swap->put, swap->put_size);
}

int mn_swap_operand(struct text *text) {
    struct swap swap;
    for (u32 left = 4; left--;) {
        const struct operands *it = mn_some_operands();
        u32 form = one_in(4) ? below(FORMS) : below(2);
        long more = one_in(4) ? 2l * below(2) - 1 : 0;
        if (it && (swap_for(it, !it->is_constant && one_in(2), form, more, &swap) ||
                   swap_for(it, 0, LITTLE, more, &swap)))
            if (apply(&swap, text, some_place_of(&swap, text)))
                return 1;
    }
    return 0;
}

/* Checksums. Nearly every mutation breaks one, so each run that fails it is mended and run again. */

static struct site *repair(void) {
    struct swap swap;
    for (u32 i = 0; i < mn->compared.count; i++) {
        const struct operands *it = &mn->compared.items[i];
        struct site *site = &mn_sites[it->site];
        if (!site->is_checksum || !one_in(lesser(1 + site->repairs / IDLE_REPAIRS, RAREST_REPAIR)))
            continue;
        if (swap_for(it, site->side, site->form, 0, &swap) && swap.sought_size > 1)
            for (struct text *text = mn->input; text < mn->input + N_PARTS; text++)
                if (apply(&swap, text, some_place_of(&swap, text)))
                    return site;
    }
    return NULL;
}

enum found mn_try_repaired(void) {
    enum found found = mn_try();
    struct site *site;
    for (u32 left = MOST_REPAIRS; left-- && (site = repair());) {
        enum found next = mn_try();
        site->repairs = next ? 0 : site->repairs + 1, found = next > found ? next : found;
    }
    return found;
}

/* After a run with the swap: a computed value that looks random was matched exactly. If that took no
   new branch, as when a seed has passed there already, it has to look very random. */
static void note_checksum(const struct operands *it, u32 side, u32 form, enum found found) {
    struct site *site = &mn_sites[it->site];
    u32 text_size = it->sizes[0] == it->sizes[1] ? it->sizes[0] : 0;
    u32 size = it->width ? width_of(it->numbers[!side], it->width) : text_size;
    int is_matched = it->width && site->run == mn_words[N_RUNS] && site->matches;
    if (it->is_constant || form > BIG || site->is_checksum || known->checksum_count == MOST_CHECKSUMS)
        return;
    if (found == NEW_BRANCH ? size >= (it->width ? 2 : 4) : is_matched && size >= 4) {
        site->is_checksum = 1, site->side = side, site->form = form;
        known->checksums[known->checksum_count++] = it->site;
    }
}

/* Solving */

/* A loop that compares two texts takes no new branch for one more byte that agrees. */
static enum found extend(const struct operands *it, u32 side, struct text *text, u32 at) {
    const struct site *site = &mn_sites[it->site];
    enum found found = NOTHING;
    for (u32 left = LONGEST_OPERAND; left-- && found != NEW_BRANCH;) {
        if (site->run != mn_words[N_RUNS] || !site->count || !site->matches || ++at > text->size)
            break;
        const struct operands *next = &mn->compared.items[site->slot];
        u8 byte = next->numbers[!side];
        if (at < text->size && text->bytes[at] != (u8)next->numbers[side])
            break;
        if (!mn_replace(text, at, at < text->size, &byte, 1))
            break;
        found = mn_try();
    }
    return found;
}

static int try_places(const struct operands *it, u32 side, u32 form, long more) {
    struct swap swap;
    if (!swap_for(it, side, form, more, &swap))
        return 0;
    for (u32 part = 0; part < N_PARTS; part++) {
        struct text *base = &mn_base[part], *text = &mn->input[part];
        int first = mn->asked[part] || base->size ? some_place_of(&swap, base) : -1, at = first;
        for (u32 left = MOST_PLACES; at >= 0 && left--;) {
            mn_restore(), apply(&swap, text, at);
            enum found found = mn_try_repaired();
            if (!more)
                note_checksum(it, side, form, found);
            if (found != NEW_BRANCH && it->width && !it->is_constant && swap.put_size == 1)
                found = extend(it, side, text, at);
            if (found == NEW_BRANCH)
                return 1;
            if ((at = place_of(&swap, base, at + 1)) < 0)
                at = place_of(&swap, base, 0);
            if (at == first)
                break;
        }
    }
    return 0;
}

static int try_operands(const struct operands *it, u32 missing) {
    for (u32 form = LITTLE; form < FORMS; form++)
        for (u32 side = 0; side < 2u - it->is_constant; side++) {
            if (try_places(it, side, form, 0))
                return 1;
            if (it->width && missing & (side ? BELOW : ABOVE) && try_places(it, side, form, 1))
                return 1;
            if (it->width && missing & (side ? ABOVE : BELOW) && try_places(it, side, form, -1))
                return 1;
        }
    return 0;
}

/* Tries each comparison of the observed run. A site that keeps failing is tried ever less often. */
void mn_solve(void) {
    u32 count = known->observed.count, first = below(count);
    u64 last_run = mn_words[N_RUNS] + MOST_RUNS, last_work = mn_words[N_WORK] + MOST_WORK;
    for (u32 i = 0; i < count && mn_words[N_RUNS] < last_run && mn_words[N_WORK] < last_work; i++) {
        const struct operands *it = &known->observed.items[(first + i) % count];
        struct site *site = &mn_sites[it->site];
        u32 missing = ~site->outcomes & (BELOW | EQUAL | ABOVE);
        if (!one_in(1 + site->failures / (missing & EQUAL ? 64 : 8)))
            continue;
        u64 runs = mn_words[N_RUNS];
        __start_merger_sites[it->site] = mn->is_watching = 1;
        site->failures = try_operands(it, missing) ? 0 : site->failures + mn_words[N_RUNS] - runs;
        __start_merger_sites[it->site] = site->is_checksum;
    }
    mn_restore(), mn->is_watching = known->checksum_count;
}
