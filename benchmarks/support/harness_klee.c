/* Runs a libFuzzer harness under KLEE. The size stays symbolic, which costs it no paths. */
#include <stddef.h>

void klee_make_symbolic(void *, size_t, const char *);
void klee_assume(unsigned long);
int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size);

int main(void) {
    unsigned char data[MOST_BYTES], size;
    klee_make_symbolic(data, sizeof data, "data");
    klee_make_symbolic(&size, sizeof size, "size");
    klee_assume(size <= sizeof data);
    return LLVMFuzzerTestOneInput(data, size);
}
