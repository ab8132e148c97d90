/* The fork server. It takes a turn for each byte from the driver, and answers with one. */
#include "executor.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MILLISECOND 1000000ul
/* A worker is replaced now and then, which ends its leaks and the state that its runs have left. */
#define WORKER_WORK (500 * MILLISECOND)
#define WORKER_MEMORY (256ul << 20)
/* The first hang is worth a report. Later ones only waste time. */
#define FIRST_HANG (1000 * MILLISECOND)
#define LATER_HANG (60 * MILLISECOND)
#define TICK (20 * MILLISECOND)
enum { FORK_WORK = 600000, FAILED_TO_START = 97 };
/* How much longer than its count work may take, before the clock stands in for the count. */
enum { UNCOUNTED = 3 };

struct state *mn;
volatile u64 *mn_words;
u8 *mn_file;
static int driver, is_worker;
static u64 retires_at = -1;
static sigset_t awaited;

/* Linked last, so each section is whole pages of its own. */
__attribute__((section("merger_hits"), aligned(PAGE), used)) static u32 last_hits[PAGE / 4];
__attribute__((section("merger_sites"), aligned(PAGE), used)) static u8 last_sites[PAGE];

static void *map(void *address, u64 size, int flags, int file) {
    void *memory = mmap(address, size, PROT_READ | PROT_WRITE, MAP_SHARED | flags, file, 0);
    if (memory == MAP_FAILED)
        _exit(FAILED_TO_START);
    return memory;
}

void *mn_share(u64 size) { return map(NULL, size + 1, MAP_ANONYMOUS | MAP_NORESERVE, -1); }

static void share_section(void *start, void *stop) {
    map(start, (u8 *)stop - (u8 *)start, MAP_ANONYMOUS | MAP_FIXED, -1);
}

static u64 time_on(clockid_t clock) {
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return now.tv_sec * 1000 * MILLISECOND + now.tv_nsec;
}

static u64 time_of(const struct rusage *used) {
    u64 seconds = used->ru_utime.tv_sec + used->ru_stime.tv_sec;
    return 1000 * (1000000 * seconds + used->ru_utime.tv_usec + used->ru_stime.tv_usec);
}

/* Whether it is waiting for something other than a processor, and how much memory it holds. */
static int inspect(pid_t child, u64 *memory) {
    char text[1024], state = 'R';
    snprintf(text, sizeof text, "/proc/%d/stat", child);
    int file = open(text, O_RDONLY);
    long size = read(file, text, sizeof text - 1);
    close(file);
    text[size < 0 ? 0 : size] = 0, *memory = 0;
    char *field = strrchr(text, ')');
    for (int number = 3; field && (field = strchr(field + 1, ' ')) && number <= 24; number++) {
        if (number == 3)
            state = field[1];
        for (char *digit = field + 1; number == 24 && *digit > ' '; digit++)
            *memory = 10 * *memory + (*digit - '0') * getpagesize();
    }
    return state != 'R';
}

/* Time counts only while the child runs or sleeps, so that a busy machine makes no run hang. */
static int wait_for(pid_t child, u32 *ending) {
    static u64 allowed = FIRST_HANG;
    u64 run = -1, began = 0, slept = 0, memory;
    clockid_t clock = CLOCK_MONOTONIC;
    int status = 0;
    struct rusage used = {0};
    clock_getcpuclockid(child, &clock);
    while (!wait4(child, &status, WNOHANG, &used)) {
        int heard = sigtimedwait(&awaited, NULL, &(struct timespec){.tv_nsec = TICK});
        if (heard == SIGTERM)
            kill(child, SIGKILL), waitpid(child, NULL, 0), _exit(0);
        if (heard > 0 || *ending)
            continue;
        slept += inspect(child, &memory) * TICK;
        u64 now = (mn_words[N_WORKER_TIME] = time_on(clock)) + slept;
        mn->least_work = (mn_words[N_ENDED_TIME] + now) / UNCOUNTED;
        mn->should_retire |= memory > WORKER_MEMORY;
        if (run != mn_words[N_RUNS] || !mn->is_running)
            run = mn_words[N_RUNS], began = now;
        else if (now - began >= allowed)
            mn->more_work += allowed, allowed = LATER_HANG, *ending = N_HUNG;
        if (memory > mn_words[N_MOST_MEMORY] && mn->is_running)
            *ending = N_OVERSIZED;
        if (*ending)
            kill(child, SIGKILL);
    }
    mn_words[N_WORKER_TIME] = 0, mn_words[N_ENDED_TIME] += time_of(&used);
    mn->least_work = mn_words[N_ENDED_TIME] / UNCOUNTED;
    return status;
}

/* Returns whether the child ended in the midst of a run. */
static int in_child(void (*work)(void)) {
    pid_t server = getpid(), child = fork();
    if (child < 0)
        _exit(FAILED_TO_START);
    if (!child) {
        prctl(PR_SET_PDEATHSIG, SIGKILL), close(driver);
        sigprocmask(SIG_UNBLOCK, &awaited, NULL);
        is_worker = 1;
        if (getppid() == server)
            work();
        _exit(0);
    }
    u32 ending = 0;
    int status = wait_for(child, &ending), was_running = mn->is_running;
    mn->is_running = 0, mn_words[N_WORK] += FORK_WORK;
    if (was_running && ending)
        mn->is_lost = 1, mn_fail(ending, ending);
    else if (was_running && !mn->is_lost)
        mn_killed(status);
    return was_running;
}

static void call(void) {
    mn->is_running = 1, mn_call(), mn->is_running = 0;
}

void mn_run(void) {
    mn_words[N_RUNS]++, mn->failure = mn->excess = mn->is_lost = mn->compared.count = 0;
    if (is_worker)
        call();
    else
        in_child(call);
}

int mn_is_over(void) {
    u64 work = mn_words[N_WORK], progress = mn_words[N_PROGRESS];
    if (is_worker && (work > retires_at || mn->should_retire))
        return 1;
    int is_spent = work >= mn_words[N_WORK_LIMIT] || work - progress > progress + mn_words[N_PATIENCE];
    return is_spent && mn_words[N_TAKEN] == mn_words[N_GIVEN];
}

void mn_serve(int channel, int file) {
    driver = channel, mn_file = map(NULL, N_LOG_END, 0, file), mn_words = (u64 *)mn_file;
    close(file);
    share_section(__start_merger_hits, __stop_merger_hits);
    share_section(__start_merger_sites, __stop_merger_sites);
    mn = mn_share(sizeof *mn);
    mn_start_corpus(), mn_start_failures(), mn_start_operands();
    mn_start_mutations(), mn_start_search();
    signal(SIGCHLD, SIG_DFL), sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD), sigaddset(&awaited, SIGTERM);
    sigprocmask(SIG_BLOCK, &awaited, NULL);
    for (char byte = '.'; write(driver, &byte, 1) == 1 && read(driver, &byte, 1) == 1;) {
        u64 own = time_on(CLOCK_PROCESS_CPUTIME_ID);
        while (!mn_is_over()) {
            mn->should_retire = 0, retires_at = mn_words[N_WORK] + WORKER_WORK;
            if (!mn_words[N_PERSISTS])
                mn_search();
            else if (in_child(mn_search))
                mn_take_over();
        }
        mn_words[N_ENDED_TIME] += time_on(CLOCK_PROCESS_CPUTIME_ID) - own;
    }
    _exit(0);
}
