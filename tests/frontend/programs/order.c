/* Orders of evaluation that C leaves open. */
#include "show.h"

#define ORDER(...) (global = cells[0] = pair.x = narrow = real = 1, cells[1] = 0, SHOW(__VA_ARGS__))

int global, cells[16];
char narrow;
double real;
struct pair { int x, y; } pair, pairs[2];

static int f(int n) {
    printf("f%d ", n);
    global += 2, cells[0] += 2, pair.x += 2, narrow += 2, real += 2;
    return n;
}
static long wide(int n) { return f(n); }
static char small(int n) { return f(n); }
static int *pointer(int n) { return f(n), cells; }
static struct pair whole(int n) { return f(n), pair; }
static int two(int a, int b) { return 100 * a + b; }
static int mixed(int a, struct pair b) { return 100 * a + b.x; }
static int (*callee(int n))(int, int) { return f(n), two; }

int main(void) {
    ORDER(f(1) - f(2) * f(3)); ORDER(f(1) < f(2)); ORDER(f(1) - global);
    ORDER(global + f(1)); ORDER(global - f(1)); ORDER(global * f(1)); ORDER(global < f(2));
    ORDER(global / f(1)); ORDER(global << f(1)); ORDER(global & f(2)); ORDER(global + wide(1));
    ORDER(global + (unsigned)f(1)); ORDER(narrow + f(1)); ORDER(narrow == small(1)); ORDER(real + f(1));
    ORDER(cells[0] + f(1)); ORDER(pair.x + f(1)); ORDER(global - (f(1), 2));
    ORDER(*pointer(1) = f(2)); ORDER(*pointer(1) = two(f(2), f(3))); ORDER(*pointer(1) = f(2) + 1);
    ORDER(cells[f(1)] = wide(2)); ORDER(cells[f(1)] = global); ORDER(cells[f(1)] = global + 1);
    ORDER(cells[f(1)] = narrow); ORDER(cells[f(1)] = cells[f(0)]); ORDER(cells[global] = f(7), cells[1]);
    ORDER(*pointer(1) += f(2)); ORDER(cells[f(1)] += global); ORDER(global -= f(1));
    ORDER(pointer(1)[f(0)]); ORDER(f(0)[pointer(1)]); ORDER((global = 5) - f(1));
    ORDER((pairs[f(1)] = whole(2)).x); ORDER((pairs[f(1)] = pairs[f(0)]).x); ORDER((pairs[f(1)] = pair).x);
    ORDER(two(f(1), f(2))); ORDER(two(global, f(1))); ORDER(two(f(1), global));
    ORDER(callee(1)(f(2), f(3))); ORDER(mixed(f(1), pair));
    ORDER((struct pair){f(1), f(2)}.x); ORDER((struct pair){.y = f(1), .x = f(2)}.x);
    ORDER((struct pair){.x = f(1), .x = f(2)}.x); ORDER((struct pair){global, f(2)}.x);
}
