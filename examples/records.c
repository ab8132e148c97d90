/* Two functions without a main, and each has a bug.
 *
 *     merger check examples/records.c --entry checksum --max-length 4
 *     merger check examples/records.c --entry second_age
 */
#include <stddef.h>

struct person {
    int age;
    struct person *next;
};

/* The first byte says how many follow. */
unsigned checksum(const unsigned char *record, size_t size) {
    if (size == 0 || record[0] > size)
        return 0;
    return record[0] ^ record[record[0]];
}

int second_age(const struct person *queue) { return queue->age < 18 ? 0 : queue->next->age; }
