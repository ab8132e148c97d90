/* Shared by the executor's files. The N_ numbers come from layout.py.

   A server forks a worker, which makes run after run until its turn is over or a run kills it. All
   that they know lies in memory that both share, so the next worker goes on where that one ended. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <string.h>

typedef unsigned char u8;
typedef unsigned int u32;
typedef unsigned long u64;

enum { LONGEST_TEXT = 1 << 17, LONGEST_OPERAND = 32, MOST_OPERANDS = 2048, PAGE = 4096 };

struct text { u32 size; u8 bytes[LONGEST_TEXT]; };
struct entry { u64 time, work; u32 kind, sizes[N_FIELDS]; u8 bytes[]; };

/* One comparison of unequal numbers, or with a `width` of 0 of unequal texts. */
struct operands {
    u32 site;
    u8 width, is_constant, sizes[2]; /* if so, the second is */
    union { u64 numbers[2]; u8 texts[2][LONGEST_OPERAND]; };
};
struct comparisons { u32 count; struct operands items[MOST_OPERANDS]; };

enum { BELOW = 1, EQUAL = 2, ABOVE = 4 };
struct site {
    u64 run, last;       /* the latest run that came here, and a hash of its latest operands */
    u32 count, matches;  /* of that run: the unequal and the equal comparisons */
    u32 slot, failures, repairs;
    u8 outcomes, is_checksum, side, form; /* the last two say how the input holds the checksum */
};

extern struct state {
    volatile int is_running, should_retire;
    volatile u64 least_work; /* by the clock, for what no count shows */
    u64 more_work;           /* of this run, beside its branches */
    u64 failure, wanted;     /* a hash of where this run failed, and the one that is being shrunk */
    u64 excess;              /* how far outside its object the failing access lies, or 0 */
    u32 ending;              /* the kind of entry that the failure makes */
    int is_lost;             /* the run did not come to its end, or cost its worker */
    int is_watching;         /* some site's flag is set */
    u32 slack;               /* see tape.c */
    u32 asked[N_PARTS];      /* how many bytes of each part the run wanted */
    struct text input[N_FIELDS];
    struct comparisons compared;
} *mn;
extern volatile u64 *mn_words;
extern u8 *mn_file;
extern struct site *mn_sites;

/* Defined by the program: a counter for each side of each branch, and for each comparison a flag
   that says whether to report it. The last page of flags is for comparisons of texts. */
extern u32 __start_merger_hits[], __stop_merger_hits[];
extern u8 __start_merger_sites[], __stop_merger_sites[];
#define SIDE_COUNT ((u32)(__stop_merger_hits - __start_merger_hits - PAGE / 4))
#define SITE_COUNT ((u32)(__stop_merger_sites - __start_merger_sites))

/* Defined by lowered.c and by sanitized.c. */
extern const u64 mn_run_work, mn_branch_work;
extern const int mn_lists_sides;
void mn_call(void);
void mn_killed(int status); /* in the server, for a run that has said nothing of a failure */

/* tape.c */
void mn_rewind_tape(void), mn_tape_ended(void);

/* server.c */
void *mn_share(u64 size);
__attribute__((noreturn)) void mn_serve(int channel, int file);
void mn_run(void);
int mn_is_over(void);

/* entries.c */
const u8 *mn_field(const struct entry *entry, u32 field);
u64 mn_size_of(const struct entry *entry);
void mn_load(const struct entry *entry, struct text *parts);
struct entry *mn_written(u8 *place, u32 fields, u32 kind, u64 work); /* from the present input */
const struct entry *mn_logged(u32 kind, u64 work);

/* corpus.c */
enum found { NOTHING, NEW_COUNT, NEW_BRANCH };
void mn_start_corpus(void);
enum found mn_judge(u32 kind); /* the last run */
void mn_charge(void);          /* in place of that */
enum found mn_try(void);
const struct entry *mn_pick(void), *mn_any(void), *mn_unsolved(void);

/* failures.c */
void mn_start_failures(void);
int mn_fail(u64 place, u32 ending); /* whether that is now the run's failure */
void mn_report(u64 work);
void mn_recover_failure(void); /* if a worker was lost while it was shrinking an input */

/* comparisons.c */
void mn_compared(u32 site, u32 width, int is_constant, u64 left, u64 right);
void mn_compared_texts(u64 place, const void *left, u64 left_size, const void *right, u64 right_size);

/* operands.c */
void mn_start_operands(void);
void mn_observe(void);
void mn_solve(void);
enum found mn_try_repaired(void);
const struct operands *mn_some_operands(void);
int mn_swap_operand(struct text *text);
u32 mn_spell(u64 number, u32 width, u32 form, u8 *to);

/* mutations.c */
void mn_start_mutations(void);
u32 mn_mutate(u32 part); /* returns which mutation it made */
void mn_credit(u32 mutation, u64 work, int was_useful);
int mn_replace(struct text *text, u32 at, u32 removed, const u8 *bytes, u32 added);

/* search.c */
extern struct text *mn_base;
void mn_start_search(void), mn_search(void), mn_take_over(void), mn_restore(void);

enum form { LITTLE, BIG, DECIMAL, HEXADECIMAL, OCTAL, FORMS };

static inline u64 mn_mix(u64 word) {
    unsigned __int128 product = (unsigned __int128)word * (word ^ 0xe7037ed1a0b428db);
    return product >> 64 ^ product;
}

static inline u64 mn_random(void) { return mn_mix(mn_words[N_RANDOM] += 0xa0761d6478bd642f); }
static inline u32 below(u32 limit) { return (u64)(u32)mn_random() * limit >> 32; }
static inline int one_in(u32 count) { return !below(count); }
static inline u32 lesser(u64 one, u64 other) { return one < other ? one : other; }

static inline u32 longest(u32 part) {
    return part == N_STDIN_PART ? mn_words[N_LONGEST_INPUT] : N_LONGEST_PART;
}

static inline void copy_text(struct text *to, const struct text *from) {
    if ((to->size = from->size))
        memcpy(to->bytes, from->bytes, from->size);
}
