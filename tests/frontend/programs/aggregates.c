#include <stdalign.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include "show.h"

#define LAYOUT(...) { static __VA_ARGS__ v; v.z = -1; BYTES(v); SHOW(alignof(v)); }

struct point { int x, y; };
struct shape { char name[6]; struct point corners[2]; union { int whole; char bytes[4]; }; };
struct flexible { int count; short items[]; };
typedef int loose __attribute__((aligned(1)));

static void layouts(void) {
    LAYOUT(struct { char a; long z; char b; })
    LAYOUT(struct __attribute__((packed)) { char a; long z; })
    LAYOUT(struct { char a; int z; } __attribute__((packed, aligned(2))))
    LAYOUT(struct { char a; int z __attribute__((packed)); short b; })
    LAYOUT(struct { char a; alignas(16) char z; })
    LAYOUT(struct { char a; loose z; })
    LAYOUT(struct { char a; int z : 30; })
    LAYOUT(struct { char a : 3; int : 0; char z : 2; })
    LAYOUT(struct { char a; long : 5; char z : 7; })
    LAYOUT(struct { short a : 9; char z : 8; long b : 40; })
    LAYOUT(struct __attribute__((packed)) { char a : 3; long z : 64; })
    LAYOUT(struct { char a; int z : 30 __attribute__((packed)); })
    LAYOUT(union { char a[5]; int z : 9; })
    LAYOUT(struct { struct {} a; long double b[0]; char z; })
#pragma pack(push, 2)
    LAYOUT(struct { char a; long z; })
    LAYOUT(struct { char a; int z : 30; })
#pragma pack(push, 1)
    LAYOUT(struct { char a : 5; int : 0; int z : 17; })
#pragma pack(pop)
    LAYOUT(struct { char a; int z; })
#pragma pack(pop)
    LAYOUT(struct { char a; int z; })
    SHOW(offsetof(struct shape, corners[1].y)); SHOW(offsetof(struct shape, bytes[2]));
    SHOW((size_t)&((struct shape *)0)->whole); SHOW(sizeof(struct flexible)); SHOW(sizeof(max_align_t));
}

static void bit_fields(void) {
    struct __attribute__((packed)) bits {
        unsigned a : 3; int b : 5; _Bool c : 1; unsigned d : 32; long e : 63; unsigned long f : 20;
        unsigned long g : 40; long h : 36;
    };
    static struct bits fixed = {9, -3, 7, -1, -5, 77};
    struct bits v = {1, 2, .e = 1L << 50}, *p = &v;
    BYTES(fixed); SHOW(fixed.b); SHOW(fixed.e); SHOW(v.e); SHOW(v.a - 2 < 0); SHOW(v.d - 2 < 0);
    SHOW(v.f - 2 < 0); SHOW(p->a = 15); SHOW(p->a++); SHOW(--p->a); SHOW(v.b = 17); SHOW(v.b /= 2);
    SHOW(v.c = 4); SHOW((v.a = 1) - 2 < 0); SHOW((0, v.a) - 2 < 0); SHOW(v.e = -v.e); SHOW(v.d -= 1);
    SHOW(v.g - 1); SHOW(~v.g); SHOW(v.g - 1L); SHOW(v.g -= 3); SHOW(v.g << 8); SHOW(-v.g);
    SHOW(v.g + v.g); SHOW(v.h = -2); SHOW(v.h * v.g); SHOW(v.h < v.g); SHOW(v.g == -3);
    SHOW(v.g + 5u); SHOW((v.g + 1) * 2 / 3); SHOW((unsigned long)v.g + 5);
    v.g = v.h = 0;
    SHOW(memcmp(&v, &fixed, 8) != 0);
}

int tentative[], tentative[3];
int table[][3] = {{1}, 2, 3, 4, [3][1] = 5, 6, 7};
int *inside = &table[1][2] - 1, **indirect = &inside;
const char *words[] = {"one", &"three"[2], [3] = "four" + 1};
struct point *unnamed = &(struct point){.y = 8}, copied = (struct point){3, 4};
static const int seven = 7;
long derived = seven * 2, distance = &table[2][0] - &table[0][0], address = (long)&tentative[1];
struct flexible grown = {2, {5, 6}};
struct link { struct link *next; } ring = {&ring};

#define INITIALISERS(storage) { \
    storage struct shape a = {"ab", 1, 2, 3, 4, 5}, b = {.corners[1].x = 1, 2, .bytes = "xy"}; \
    storage struct shape c = {{"sixsix"}, .corners = {[0 ... 1] = {7, 8}, [1].x = 9}, .name[1] = 'o'}; \
    storage struct point d[] = {[1] = {1, 2}, [1] = {3}, {y: 4}}; \
    storage union { char c; int i; } e = {.i = -1, .c = 1}; \
    storage char f[] = "abc", g[2][4] = {"a", {'b'}}, h[3] = "abc"; \
    storage int i = {4}, j[4] = {}, k[40] = {[0 ... 35] = 3}; storage wchar_t l[4] = L"hi"; \
    TEXT(a.name); BYTES(a.corners); SHOW(a.whole); BYTES(b.corners); BYTES(b.bytes); BYTES(c.name); \
    BYTES(c.corners); BYTES(d); SHOW(e.c); BYTES(f); BYTES(g); BYTES(h); SHOW(i); BYTES(j); BYTES(k); \
    BYTES(l); }

static struct point flip(struct point p) {
    int x = p.x;
    p.x = p.y, p.y = x;
    return p;
}

static struct shape named(const char *name) {
    struct shape result = {0};
    strcpy(result.name, name);
    return result;
}

static void by_value(int yes) {
    struct point p = {1, 2}, q = flip(p), r, pair[2] = {q, flip(q)}, (*through)(struct point) = flip;
    BYTES(p); BYTES(q); BYTES(pair);
    r = q = flip(flip(q)); BYTES(r);
    p = flip(p); BYTES(p);
    p = (struct point){p.y, p.x}; BYTES(p);
    SHOW((yes ? p : q).x); SHOW((yes, q).y); SHOW((r = p).y); SHOW(through(p).x); SHOW(named("abc").name[1]);
    SHOW(({ struct point inner = {5, 6}; inner; }).y); SHOW(((int[]){1, 2, 3})[yes]);
    union either { int i; float f; };
    SHOW(((union either)1.0f).i);
}

static int total(int rows, int columns, int cells[rows][columns]) {
    int sum = sizeof *cells;
    for (int (*row)[columns] = cells; row < cells + rows; row++)
        sum += (*row)[columns - 1];
    return sum;
}

static void variable_lengths(int n) {
    typedef char line[n + 1];
    int cells[n][n * 2];
    n++;
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 6; j++)
            cells[i][j] = i * j;
    SHOW(sizeof cells); SHOW(sizeof(line)); SHOW(sizeof(long[n])); SHOW(&cells[2] - cells);
    SHOW(total(3, 6, cells)); SHOW(((int (*)[n])cells)[2][1]);
again:;
    char text[n];
    memset(text, 'a', sizeof text);
    SHOW(sizeof text);
    if (n++ < 6)
        goto again;
    struct flexible *heap = malloc(sizeof *heap + 3 * sizeof(short));
    heap->items[2] = 9;
    SHOW(heap->items[2]);
    free(heap);
    SHOW(*(char *)memset(__builtin_alloca(n), 1, n));
}

int main(void) {
    layouts();
    bit_fields();
    INITIALISERS(static) INITIALISERS(auto)
    BYTES(tentative); BYTES(table); SHOW(**indirect); TEXT(words[1]); TEXT(words[3]); SHOW(!words[2]);
    SHOW(unnamed->y); BYTES(copied); SHOW(derived); SHOW(distance); SHOW(address == (long)(tentative + 1));
    SHOW(grown.items[1]); SHOW(ring.next->next == &ring);
    by_value(1);
    variable_lengths(3);
}
