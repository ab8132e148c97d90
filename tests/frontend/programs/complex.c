#include <tgmath.h>
#include "show.h"

#define BOTH(...) REAL(__real__(__VA_ARGS__)), REAL(__imag__(__VA_ARGS__))

static double complex table[] = {1, 2.5 - 3 * I, CMPLX(0.0, -0.0), I * I, (1 + 2 * I) / (2 * I)};
static float complex square(float complex z) { return z * z; }

#define ARITHMETIC(type) \
    for (int i = -3; i < 4; i++) { \
        type complex z = i / (type)7 + 0.3f * I, w = 1.1f + i * (type)0.9 * I; \
        BOTH(z + w), BOTH(z - w), BOTH(z * w), BOTH(z / w), BOTH(i / w), BOTH(z / 3), BOTH(i - z); \
        BOTH(-z), BOTH(~z), BOTH(i * z), BOTH(z *= z), BOTH(w += 1), BOTH(i ? z : 2); \
        REAL(creal(z)), REAL(cimag(z)), REAL(fabs(z)), REAL(carg(z)), BOTH(conj(z)); \
    }

int main(void) {
    BYTES(table);
    ARITHMETIC(float) ARITHMETIC(double) ARITHMETIC(long double)
    struct { char c; float complex z; } s = {1, 2};
    double complex zero = {0}, turned = square(s.z + 1.5i);
    __imag__ s.z = 4;
    double real = 2;
    real *= s.z;
    BOTH(s.z), BOTH(turned), REAL(real), SHOW((int)turned), SHOW(sizeof s), REAL(__imag__ real);
    SHOW(!zero), SHOW((_Bool)I), SHOW(zero || turned), SHOW(s.z == 2), SHOW(s.z != 2 + 4 * I);
}
