/* Calls a libFuzzer target once, on stdin. The constants are defined before this. */
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size);
/* A copy of exactly `size` bytes, which the target may neither change nor free. */
void *__merger_fuzz_data(const void *text, size_t size);

void __merger_harness(void) {
    static unsigned char text[STDIN_BYTES + 1];
    if (INITIALIZES) {
        static char name[] = "program", *words[] = {name, 0}, **argv = words;
        static int argc = 1;
        LLVMFuzzerInitialize(&argc, &argv);
    }
    size_t size = fread(text, 1, STDIN_BYTES, stdin) & SIZE_MASK;
    LLVMFuzzerTestOneInput(__merger_fuzz_data(text, size), size);
}
