/* A check of this builds merger's runtimes: it reads past the input bound, and has a bug to confirm. */
int LLVMFuzzerTestOneInput(const unsigned char *data, unsigned long size) {
    if (size > 100 && data[100] == 'x') return 0;
    return size == 1 && data[data[0] == 'x'] == 'y' ? -1 : 0;
}
