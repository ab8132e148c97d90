// A function with no `main` and no comments on its faults: the manifest describes it.
unsigned percent(unsigned char part, unsigned char whole) {
    return 100u * part / whole;
}
