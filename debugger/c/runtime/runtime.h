/* What a lowered program calls. It includes no system header, so it compiles in a moment. */
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long u64;
typedef signed char s8;
typedef short s16;
typedef int s32;
typedef long s64;
typedef unsigned __int128 u128;
typedef __int128 s128;
typedef char *ptr;

/* For what a run changes. It is put back before the next native run in the same process. */
#define M_STATE __attribute__((section("merger_state")))

/* One activation of a function. With its callers' frames it makes up the key of a location. */
struct m_frame {
    struct m_frame *caller;
    struct m_object *locals;
    ptr values;      /* those that its tracepoints read */
    u64 *counts;     /* the iteration of each open loop, outermost first; 0 for the others */
    u64 key, reach;  /* a hash of the callers' sites and counts, and their highest count */
    u64 stack;       /* the bytes that the original frames take, this one included */
    u32 site;        /* the call in progress: twice its site's number, plus 1 for the library */
    u32 entries;     /* how many functions that call has entered: a callback can come twice */
    u32 nth;
    u16 depth_of_loops;
    u8 keyed, announced, hidden; /* hidden: the user did not write the function */
    ptr *roots; /* set only under the check for leaks: its variables, as of its last call */
    u64 root_count;
};

struct m_global { const char *data; u64 length, size; u32 name, alignment, read_only; };
struct m_function { void *address; u64 name; };

/* Defined by the lowered program. */
extern const struct m_function m_functions[];
extern const char m_tracepoints[];
extern u32 m_hits[]; /* how often the run has taken each branch */
extern u8 m_watched[]; /* for each comparison: native runs want its operands */
extern u8 m_warned[];
extern const u8 m_unseen[]; /* for each site: the engine never meets the objects that it makes */
extern const int m_finds_leaks;
void m_load(void); /* makes the globals */
void m_run(void);

/* What eight bytes hold that the program has not set. */
extern u64 m_unwritten;

/* Whether the run has called a function that has no model. */
extern int m_foreign;

/* How many arguments follow the format of the call in progress. */
extern u32 m_formatted;

void m_enter(struct m_frame *frame, u64 *counts, u32 depth_of_loops, int hidden);
void m_leave(struct m_frame *frame);

ptr m_global(const struct m_global *global);
ptr m_local(u64 size, u32 alignment, u32 site, int fresh);
ptr m_lasting(u64 size, u32 alignment, u32 site, int fresh);
void m_make_const(ptr local); /* its initialiser is not checked */
void m_release(ptr pointer);
ptr m_offset(ptr pointer, u64 bytes);
s64 m_distance(ptr left, ptr right, u32 site);
int m_equal(ptr left, ptr right);
ptr m_read(ptr pointer, u64 size, u32 site);
ptr m_write(ptr pointer, u64 size, u32 site);
ptr m_callee(ptr pointer, u32 site);

u64 m_window(ptr pointer, u64 size);
void m_within(ptr pointer, u64 window, u64 size, u32 site, int write);
void m_remember(ptr place, ptr pointer, u64 window);
u64 m_recall(ptr place, ptr pointer);
void m_copy_windows(ptr target, ptr source, u64 size);

/* Masks of uninitialised bits. Once a call may have set some unseen, the run is blind to those that
   such a call can reach. `m_doubts` says whether the present library call is given any of those. */
extern int m_blind, m_doubts;
u128 m_mask(ptr pointer, u64 size);
void m_set_mask(ptr pointer, u64 size, u128 mask);
void m_initialise(ptr pointer, u64 size);
void m_copy_masks(ptr target, ptr source, u64 size);

int m_trace(u32 first); /* returns whether its last event was recorded */
int m_decide(u32 side, int taken); /* `side` is the number of the branch that is taken if so */
void m_cover(u32 side);
void m_unset(u32 site, u32 operand);
/* `kind` is the name of the finding's kind. */
__attribute__((noreturn)) void m_fault(const char *kind, u32 site, ptr pointer, u64 first, u64 second);
void m_warn(const char *kind, u32 site, ptr pointer, u64 first, u64 second); /* the run goes on */
__attribute__((noreturn)) void m_give_up(u32 note);
__attribute__((noreturn)) void m_blocked(void);

#define M_UNALIGNED(type) struct __attribute__((packed, may_alias)) { type value; }
#define M_AT(type, pointer) (((M_UNALIGNED(type) *)(pointer))->value)
