/* The divisions that return a struct. */
typedef struct { int quot, rem; } div_t;
typedef struct { long quot, rem; } ldiv_t;

div_t div(int dividend, int divisor) {
    return (div_t){dividend / divisor, dividend % divisor};
}

ldiv_t ldiv(long dividend, long divisor) {
    return (ldiv_t){dividend / divisor, dividend % divisor};
}

ldiv_t lldiv(long dividend, long divisor) { return ldiv(dividend, divisor); }
ldiv_t imaxdiv(long dividend, long divisor) { return ldiv(dividend, divisor); }
