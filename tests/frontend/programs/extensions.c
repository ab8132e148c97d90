#define _GNU_SOURCE
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <tgmath.h>
#include <uchar.h>
#include <wchar.h>
#include "show.h"

__attribute__((constructor)) static void third(void) { TEXT("third"); }
__attribute__((constructor(200))) static void second(void) { TEXT("second"); }
__attribute__((constructor(101), destructor(101))) static void outermost(void) { TEXT("outermost"); }
__attribute__((destructor)) static void later(void) { TEXT("later"); }
__attribute__((destructor)) static void sooner(void) { TEXT("sooner"); }

static void drop(int *value) { SHOW(*value); *value = -1; }
#define DROPPED __attribute__((cleanup(drop))) int

static int cleanups(int way) {
    DROPPED a = 1, b = 2;
    for (DROPPED i = 10; i < 13; i++) {
        DROPPED c = 100 + i;
        if (i == 10) continue;
        if (way == 0) break;
        if (way == 1) goto out;
        if (way == 2) return c;
    }
    SHOW(({ DROPPED d = 7; d; }));
out:
    return a;
}

static int interpret(const char *code) {
    static void *const table[] = {&&add, &&twice, &&stop};
    static const int apart[] = {0, &&done - &&stop};
    int total = 0;
    goto *table[*code++ - '0'];
add: { int one[] = {1}; total += *one; goto *table[*code++ - '0']; }
twice: total *= 2; goto *table[*code++ - '0'];
stop: goto *(&&stop + apart[1]);
done: return total;
}

static void wide_integers(long n) {
    static __int128 big = (__int128)1 << 100;
    unsigned __int128 product = (unsigned __int128)-n * 0xfedcba9876543210;
    struct { char c; __int128 x; } padded = {1, -n};
    BYTES(big), BYTES(product), BYTES(padded.x), SHOW(sizeof padded);
    SHOW(product >> 64), SHOW(product % 1000003), SHOW(-big / n >> 70), SHOW(big > -1ul);
    SHOW(product > -1), SHOW(sizeof(9223372036854775808)), REAL(big + n), SHOW((__int128)(n * 1e20) >> 40);
    SHOW(__builtin_bswap128(product)), SHOW(!big), SHOW((_Bool)big), SHOW(big++ ? 1 : 2);
    switch (big) { case 1: TEXT("low"); break; case ((__int128)1 << 100) + 1: TEXT("all"); }
}

static void wide_text(void) {
    wchar_t wide[] = L"aé€😀" "\x1234\u00e9";
    char16_t narrow[] = u"é😀";
    char32_t full[4] = U"é😀";
    BYTES(wide), BYTES(narrow), BYTES(full), BYTES(u8"é\u20ac"), BYTES("é");
    SHOW(L'€'), SHOW(u'é'), SHOW(U'😀'), SHOW(L'\xffffffff'), TYPE(u'a');
}

static _Thread_local int own = 4;
static void once(void) { SHOW(own++); }

static void one_thread(void) {
    atomic_int n = 2147483647;
    _Atomic(unsigned char) byte = 250;
    atomic_flag flag = ATOMIC_FLAG_INIT;
    int expected = 5, plain = 6, row[3], *cursor = row;
    SHOW(atomic_fetch_add(&n, 1)), SHOW(atomic_load(&n)), SHOW(atomic_exchange(&n, 9)), SHOW(n++);
    SHOW(atomic_compare_exchange_strong(&n, &expected, 1)), SHOW(expected);
    SHOW(atomic_compare_exchange_strong(&n, &expected, 1)), SHOW(n);
    atomic_store(&byte, 251), SHOW(byte += 10), SHOW(atomic_is_lock_free(&n));
    SHOW(atomic_flag_test_and_set(&flag)), SHOW(atomic_flag_test_and_set(&flag));
    atomic_flag_clear(&flag), SHOW(atomic_flag_test_and_set(&flag));
    atomic_thread_fence(memory_order_seq_cst), __sync_synchronize();
    SHOW(__sync_nand_and_fetch(&plain, 3)), SHOW(__sync_fetch_and_xor(&plain, 9));
    SHOW(__sync_val_compare_and_swap(&plain, 0, 1)), SHOW(__sync_bool_compare_and_swap(&plain, plain, 1));
    SHOW(__sync_lock_test_and_set(&plain, 8)), __sync_lock_release(&plain), SHOW(plain);
    SHOW(__atomic_add_fetch(&cursor, 8, __ATOMIC_RELAXED) - row);
    __asm__ volatile("" : "+r"(plain) : [step] "r"(expected++) : "memory");
    __asm__("nop\n\t" "nop");
    SHOW(expected);

    pthread_mutex_t locks[] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP, {}};
    pthread_mutexattr_t kind;
    pthread_mutexattr_init(&kind), pthread_mutexattr_settype(&kind, PTHREAD_MUTEX_ERRORCHECK);
    pthread_mutex_init(&locks[2], &kind);
    for (pthread_mutex_t *lock = locks; lock < locks + 3; lock++) {
        static pthread_once_t done = PTHREAD_ONCE_INIT;
        pthread_once(&done, once);
        SHOW(pthread_mutex_lock(lock)), SHOW(pthread_mutex_trylock(lock)), SHOW(pthread_mutex_destroy(lock));
        SHOW(pthread_mutex_unlock(lock));
        if (lock > locks)
            SHOW(pthread_mutex_unlock(lock)), SHOW(pthread_mutex_unlock(lock));
    }
}

static void builtins(int n, char *unknown) {
    struct { char a[6], b[10]; } s;
    unsigned u;
    long l;
    SHOW(__builtin_object_size(s.a, 0)), SHOW(__builtin_object_size(s.a, 1));
    SHOW(__builtin_object_size(unknown, 0)), SHOW(__builtin_object_size(unknown, 2));
    TEXT(__builtin___strcpy_chk(s.a, "abc", 6)), SHOW(__builtin___snprintf_chk(s.b, 10, 0, 10, "%d", n));
    SHOW(__builtin_uadd_overflow(n, 9, &u)), SHOW(u), SHOW(__builtin_smull_overflow(n, 1L << 62, &l));
    SHOW(__builtin_mul_overflow_p(n, 20, (char)0)), SHOW(__builtin_clrsb(n)), SHOW(__builtin_clrsbl(0));
    SHOW(__builtin_LINE()), TEXT(__builtin_FUNCTION()), SHOW(__builtin_frame_address(0) != 0);
    SHOW(__builtin_isinff(n / 0.0f)), SHOW(!__builtin_signbitl(n * 1.0L)), REAL(__builtin_truncf(n / 2.0f));
    TYPE(sqrt(2.0f)), TYPE(pow(2.0f, n)), TYPE(ldexp(2.0f, n)), REAL(fabs(n * 1.5L));
    SHOW(div(n, 2).quot), SHOW(ldiv(n, 2).rem), SHOW(lldiv(n, -3).quot), SHOW(imaxdiv(9, n).rem);
}

int main(void) {
    for (int way = 0; way < 4; way++)
        SHOW(cleanups(way));
    SHOW(interpret("001012"));
    wide_integers(12345), wide_text(), one_thread(), builtins(-7, "");
    exit(3);
}
