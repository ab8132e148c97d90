// Turns 36 bytes of UTF-8 into UTF-16. The room for one unit is checked, but a pair needs two.
// args: --stdin-bytes 36
// unwind: 37
#include <stdio.h>

#define ROOM 24

int main(void) {
    unsigned char in[36];
    unsigned short out[ROOM];
    unsigned point = 0;
    int used = 0, missing = 0;
    if (fread(in, 1, sizeof in, stdin) != sizeof in)
        return 1;
    for (int i = 0; i < 36; i++) {
        unsigned char byte = in[i];
        if (missing) {
            if ((byte & 0xC0) != 0x80)
                return 2;
            point = point << 6 | (byte & 0x3F);
            missing--;
        } else if (byte < 0x80) {
            point = byte;
        } else if ((byte & 0xE0) == 0xC0) {
            point = byte & 0x1F;
            missing = 1;
        } else if ((byte & 0xF0) == 0xE0) {
            point = byte & 0x0F;
            missing = 2;
        } else if ((byte & 0xF8) == 0xF0) {
            point = byte & 0x07;
            missing = 3;
        } else {
            return 2;
        }
        if (missing)
            continue;
        if (used == ROOM)
            return 3;
        if (point < 0x10000) {
            out[used++] = point;
        } else {
            out[used++] = 0xD800 + ((point - 0x10000) >> 10);
            out[used++] = 0xDC00 + (point & 0x3FF); // bug: out-of-bounds-write
        }
    }
    return 0;
}
