/* Runs a libFuzzer harness on stdin, so that gcov can count its branches. */
#include <stdio.h>

int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size);

int main(void) {
    static unsigned char data[65536];
    return LLVMFuzzerTestOneInput(data, fread(data, 1, sizeof data, stdin));
}
