"""Inputs flow through the constructs that lowering turns into something else."""

from tests.merger.c.checked import exactly, incomplete, report_on

INPUT = "int __VERIFIER_nondet_int(void);\n"


def test_longjmp(tmp_path):
    text = """
    #include <setjmp.h>
    static jmp_buf top, stale, unset;
    static void dive(int depth, int code) {
        if (depth) dive(depth - 1, code); else if (code < 50) longjmp(top, code);
    }
    static int compare(const void *a, const void *b) { dive(0, *(int *)a + *(int *)b); return 0; }
    static void leave(void) { setjmp(stale); }
    int main(void) {
        int n = __VERIFIER_nondet_int(), *volatile inner = &n;
        switch (setjmp(top)) {
        case 0: break;
        case 7: assert(n != 7); // bug: assertion
        case 8: return *inner; // bug: use-after-scope
        case -9: abort(); // bug: crash
        default: return 0;
        }
        if (n > 0) { int local = n; inner = &local; dive(2, n); }
        if (n == 60) leave(), longjmp(stale, 1); // bug: use-after-scope
        if (n < 0) qsort((int[]){n, 1}, 2, sizeof n, compare);
    }
    """
    exactly(tmp_path, INPUT + text)


def test_gnu_c(tmp_path):
    text = """
    #include <pthread.h>
    #include <stdatomic.h>
    static int early, late;
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    __attribute__((constructor)) static void before(void) { early = __VERIFIER_nondet_int(); }
    __attribute__((destructor)) static void after(void) { assert(late != 77); } // bug: assertion
    static void finish(int *n) { assert(*n != 41); } // bug: assertion
    int main(void) {
        static void *const table[] = {&&wide, &&atomic, &&divide, &&text, &&scoped};
        int n = late = __VERIFIER_nondet_int();
        goto *table[early % 5u];
    wide:
        assert((((unsigned __int128)n << 70) + 5) >> 69 != 6); // bug: assertion
        return ((__int128)1 << 100) * n > 0; // bug: signed-overflow
    atomic:;
        atomic_int shared = 1;
        pthread_mutex_lock(&lock);
        atomic_fetch_add(&shared, n);
        __asm__ volatile("" ::: "memory");
        pthread_mutex_unlock(&lock);
        assert(!atomic_compare_exchange_strong(&shared, &(int){INT_MIN}, 0)); // bug: assertion
        return 0;
    divide:
        return div(100, n).rem; // bug: division-by-zero
    text:
        assert(L"aé€"[n & 3] != 0x20ac); // bug: assertion
        return 0;
    scoped: { __attribute__((cleanup(finish))) int own = n; }
    }
    """
    exactly(tmp_path, INPUT + text)


def test_complex_numbers(tmp_path):
    text = """
    #include <complex.h>
    int main(void) {
        double complex z = (getchar() & 7) + 2 * I;
        assert(cimag(z * (1 - I) + conj(z)) != -5); // bug: assertion
    }
    """
    exactly(tmp_path, text)


def test_only_the_paths_that_reach_a_refusal_are_incomplete(tmp_path):
    text = """
    #include <pthread.h>
    static void *work(void *unused) { return 0; }
    int main(void) {
        int n = __VERIFIER_nondet_int() % LIMIT;
        pthread_t thread;
        pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
        if (n == 5) __asm__ volatile("int3");
        if (n == 6) pthread_create(&thread, 0, work, 0);
        if (n == 7) pthread_mutex_lock(&lock), pthread_mutex_lock(&lock);
        assert(n != 2); // bug: assertion
    }
    """
    reasons = "inline assembly is not", "starting a thread is not", "already locked is not"
    incomplete(tmp_path, INPUT + text.replace("LIMIT", "8"), *reasons)
    exactly(tmp_path, INPUT + text.replace("LIMIT", "5"))


def test_a_refusal_is_never_proved_clean(tmp_path):
    text = 'int main(void) { if (getchar() == 5) __asm__("ud2"); }'
    assert not report_on(tmp_path, text).complete
