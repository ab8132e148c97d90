/* Runs a libFuzzer harness on the inputs in the file `inputs`, so that gcov can count its branches.
   Each input follows its size. The file `progress` says how many have returned. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerInitialize(int *argc, char ***argv) __attribute__((weak));

/* A run that ends part way leaves counts that do not add up, so gcov must not write them. */
static void discard_counts(void) { _exit(1); }
void __gcov_dump(void);

int main(int argc, char **argv) {
    FILE *inputs = fopen("inputs", "rb");
    int progress = open("progress", O_WRONLY);
    if (!inputs || progress < 0) return 2;
    atexit(discard_counts);
    if (LLVMFuzzerInitialize) LLVMFuzzerInitialize(&argc, &argv);
    for (uint32_t size, done = 1; fread(&size, sizeof size, 1, inputs) == 1; done++) {
        uint8_t *data = malloc(size);
        if (!data || fread(data, 1, size, inputs) != size) return 2;
        struct itimerval limit = {.it_value = {MILLISECONDS / 1000, MILLISECONDS % 1000 * 1000}};
        setitimer(ITIMER_REAL, &limit, NULL);
        LLVMFuzzerTestOneInput(data, size);
        free(data);
        if (pwrite(progress, &done, sizeof done, 0) != sizeof done) return 2;
    }
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    __gcov_dump();
    _exit(0);
}
