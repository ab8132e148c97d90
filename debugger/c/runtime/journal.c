/* Start-up, forced inputs, and the journal: a file that the driver has mapped too. */
#include "internal.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/resource.h>

static u8 *shared;
static u64 *control, *journal;
static u64 events, trail, record, end, values_given;
static int standalone, recording, is_in_handler;
u64 m_unwritten;
int m_joins;
const char *m_stdin_path;

/* gdb keeps a breakpoint here. The driver empties the journal before it lets the run go on. */
__attribute__((noinline)) void m_pause(void) { __asm__ volatile("" ::: "memory"); }

void m_begin(u32 tag, u32 code) {
    record = control[M_USED];
    journal[record] = (u64)code << 32 | tag;
    end = record + 1;
}

void m_put(u64 word) { journal[end++] = word; }

void m_put_bytes(const void *bytes, u64 size) {
    journal[end + size / 8] = 0;
    memcpy(journal + end, bytes, size);
    end += (size + 7) / 8;
}

void m_commit(void) {
    journal[record] |= (end - record - 1) << 4;
    if (m_native)
        return m_heard(journal + record, end - record);
    __atomic_store_n(&control[M_USED], end, __ATOMIC_RELEASE);
    if (recording && end > control[M_PAUSE_AT])
        m_pause();
}

static void start_recording(void) {
    recording = 1;
    m_begin(M_RESUMED, 0), m_put(trail), m_commit();
    if (control[M_LISTS])
        m_list_objects();
}

/* Opens a record, unless the run is still repeating a known prefix. The prefix is only hashed, so
   that the driver can tell whether it really was repeated. */
int m_event(u32 code) {
    events++;
    if (!recording) {
        trail = (trail ^ code) * M_TRAIL_FACTOR + 1;
        if (events == control[M_SKIP])
            start_recording();
        return 0;
    }
    u64 frame = m_announce();
    m_begin(M_EVENT, code), m_put(frame);
    return 1;
}

void m_put_contents(ptr bytes, u64 size) {
    m_put_bytes(bytes, size), m_read_masks((ptr)(journal + end), bytes, size);
    end += (size + 7) / 8;
}

/* The bytes of an object, at the sites where the driver has asked for them. */
void m_put_object(ptr pointer, u32 site) {
    if (!shared[M_WANTS_BYTES + site])
        return;
    struct m_object *object = m_locate(pointer).object;
    int fits = object && object->size <= M_LARGEST_COPY && 8 * end < (M_FILE_SIZE - M_JOURNAL) / 2;
    if (!fits || object->status != M_ALIVE)
        return m_put(-1);
    m_put(object->size), m_put_contents((ptr)object + object->start, object->size);
}

void m_cover(u32 side) {
    if (recording && !shared[M_SEEN + side])
        m_begin(M_COVER, side), m_commit();
}

u64 m_source(void) {
    u64 *values = (u64 *)(shared + M_VALUES);
    return values_given < control[M_VALUE_COUNT] ? values[values_given++] : 0;
}

u64 m_values_given(void) { return values_given; }

void m_note(u32 note, u32 site) {
    static u64 last = -1;
    if (recording && last != events)
        last = events, m_begin(M_NOTE, site), m_put(note), m_commit();
}

void m_exit(int status) {
    if (m_native && !is_in_handler)
        m_end_run();
    _exit(status);
}

static __attribute__((noreturn)) void finish(const char *what, u32 site, int status) {
    recording = 0;
    m_commit();
    if (standalone)
        fflush(stdout), fprintf(stderr, "%s at site %u\n", what, site);
    m_exit(status);
}

void m_give_up(u32 note) {
    m_begin(M_GAVE_UP, M_CALL_SITE), m_put(note);
    finish("gave up", M_CALL_SITE, 98);
}

void m_blocked(void) { m_give_up(M_BLOCKED); }

static void describe(const char *kind, u32 site, ptr pointer, u64 first, u64 second) {
    m_begin(M_FAULT, site), m_put(strlen(kind)), m_put_bytes(kind, strlen(kind));
    m_put_pointer(pointer), m_put(first), m_put(second);
    struct m_frame *frame = strcmp(kind, "memory-leak") ? m_top->caller : NULL;
    for (int shown = 0; frame && frame->caller && shown < M_DEEPEST_STACK; shown++)
        m_put(frame->site >> 1), frame = frame->caller;
}

void m_fault(const char *kind, u32 site, ptr pointer, u64 first, u64 second) {
    describe(kind, site, pointer, first, second);
    finish(kind, site, 99);
}

/* Once for each site. A prefix has been heard already, unless the whole run is one. */
void m_warn(const char *kind, u32 site, ptr pointer, u64 first, u64 second) {
    if (m_native || (!m_warned[site] && (recording || control[M_SKIP] == -1ul)))
        m_warned[site] = 1, describe(kind, site, pointer, first, second), m_commit();
}

static void on_signal(int number) { is_in_handler = 1, m_fault("crash", M_CALL_SITE, NULL, number, 0); }

static void catch_crashes(void) {
    static char spare[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = spare, .ss_size = sizeof spare}, NULL);
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK | SA_RESETHAND};
    int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
    for (u64 i = 0; i < sizeof fatal / sizeof *fatal; i++)
        sigaction(fatal[i], &action, NULL);
    /* Lowered frames are larger than the originals. */
    struct rlimit stack;
    getrlimit(RLIMIT_STACK, &stack);
    stack.rlim_cur = stack.rlim_max < 64 << 20 ? stack.rlim_max : 64 << 20;
    setrlimit(RLIMIT_STACK, &stack);
}

static int file = -1, nowhere;

/* confine.c calls this. */
void __merger_before_confinement(int argc, char **argv) {
    if (argc == 3)
        file = open(argv[1], O_RDWR), nowhere = open("/dev/null", O_WRONLY);
}

/* usage: lowered [JOURNAL STDIN | CHANNEL FILE native]. Without arguments it is an ordinary
   program with checks. */
int main(int argc, char **argv) {
    if (poll(&(struct pollfd){.fd = 2}, 1, 0) > 0) /* the driver has gone: nobody reads stderr */
        return 97;
    standalone = argc < 3;
    int flags = argc != 3 ? MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE : MAP_SHARED;
    shared = mmap(NULL, M_FILE_SIZE, PROT_READ | PROT_WRITE, flags, file, 0);
    if (shared == MAP_FAILED)
        return perror("journal"), 97;
    control = (u64 *)shared, journal = (u64 *)(shared + M_JOURNAL);
    m_unwritten = control[M_UNWRITTEN] * 0x0101010101010101, m_joins = control[M_JOINS];
    if (argc == 3) {
        int input = open(m_stdin_path = argv[2], O_RDONLY);
        dup2(input, 0), dup2(nowhere, 1), dup2(nowhere, 2);
        close(file), close(input), close(nowhere);
        if (control[M_SKIP] == 0)
            start_recording();
    }
    catch_crashes();
    if (argc > 3)
        m_serve(atoi(argv[1]), atoi(argv[2]));
    m_load(), m_run();
}
