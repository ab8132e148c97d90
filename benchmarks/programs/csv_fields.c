// Splits 32 bytes of CSV, with quotes, into at most 8 fields of at most 7 bytes.
// args: --stdin-bytes 32
// unwind: 33
#include <stdio.h>

#define FIELDS 8
#define WIDTH 8

int main(void) {
    char line[32], fields[FIELDS][WIDTH];
    int field = 0, length = 0, quoted = 0;
    if (fread(line, 1, sizeof line, stdin) != sizeof line)
        return 1;
    for (int i = 0; i < 32; i++) {
        char c = line[i];
        if (c == '"') {
            quoted = !quoted;
        } else if (c == '\n' && !quoted) {
            break;
        } else if (c == ',' && !quoted) {
            fields[field][length] = 0;
            if (field == FIELDS - 1)
                return 2;
            field++;
            length = 0;
        } else if (length < WIDTH - 1) {
            fields[field][length++] = c;
        }
    }
    fields[field][length] = 0;
    return 0;
}
