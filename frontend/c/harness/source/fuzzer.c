/* Calls a libFuzzer target once, on stdin. INITIALIZES is defined before this. */
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size);
/* The size of the rest of stdin, and then its bytes, which the target may neither change nor free. */
size_t __merger_fuzz_size(void);
void *__merger_fuzz_data(size_t size);

void __merger_harness(void) {
    if (INITIALIZES) {
        static char name[] = "program", *words[] = {name, 0}, **argv = words;
        static int argc = 1;
        LLVMFuzzerInitialize(&argc, &argv);
    }
    size_t size = __merger_fuzz_size();
    LLVMFuzzerTestOneInput(__merger_fuzz_data(size), size);
}
