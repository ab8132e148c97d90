/* qsort and bsearch. They compare the same elements in the same order as glibc's, so that a fault
   in the comparator happens in the unmodified program too. But AddressSanitizer first compares
   each pair of neighbours, so a finding that depends on the count of calls may not replay. */
#include "library.h"

/* functions: qsort qsort_r bsearch
   exact: compares in glibc's order */

enum { FEW = 16 };

typedef int Plain(const void *, const void *);
typedef int WithContext(const void *, const void *, void *);

/* Positions are in bytes. */
static void merge(char *items, size_t middle, size_t end, size_t size, Plain *plain,
                  WithContext *other, void *context) {
    char *merged = alloca(end);
    size_t left = 0, right = middle, done = 0;
    for (; left < middle && right < end; done += size) {
        char *a = items + left, *b = items + right;
        if ((plain ? plain(a, b) : other(a, b, context)) <= 0)
            memcpy(merged + done, a, size), left += size;
        else
            memcpy(merged + done, b, size), right += size;
    }
    /* What remains of the right half is in its place already. */
    memcpy(merged + done, items + left, middle - left);
    memcpy(items, merged, right);
}

/* A top-down merge sort, without its recursion. Each gap between two elements is the middle of one
   merge, and the merges that end at the same place come one after another, the shortest first. */
static void sort(char *items, size_t wanted, size_t size, Plain *plain, WithContext *other,
                 void *context) {
    size_t count = 0;
    while (count < wanted && count < FEW) /* a path for each, on which positions are constants */
        count++;
    if (count == FEW)
        count = wanted;
    for (size_t end = 2; end <= count; end++) {
        for (size_t middle = end - 1, low; middle; middle = low) {
            size_t high = count, half;
            for (low = 0; (half = low + (high - low) / 2) != middle;)
                if (half < middle)
                    low = half;
                else
                    high = half;
            if (high != end)
                break;
            merge(items + low * size, (middle - low) * size, (end - low) * size, size, plain, other,
                  context);
        }
    }
}

void qsort(void *items, size_t count, size_t size, Plain *compare) {
    sort(items, count, size, compare, NULL, NULL);
}

void qsort_r(void *items, size_t count, size_t size, WithContext *compare, void *context) {
    sort(items, count, size, NULL, compare, context);
}

void *bsearch(const void *key, const void *items, size_t count, size_t size, Plain *compare) {
    for (size_t low = 0, high = count; low < high;) {
        size_t middle = (low + high) / 2;
        char *item = (char *)items + middle * size;
        int order = compare(key, item);
        if (order == 0)
            return item;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}
