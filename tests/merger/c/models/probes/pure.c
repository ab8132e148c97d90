#include "probe.h"

#include <complex.h>
#include <ctype.h>
#include <getopt.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <strings.h>
#include <wchar.h>
#include <wctype.h>

#define EACH(item, ...) \
    for (__typeof__((__VA_ARGS__)) all[] = {__VA_ARGS__}, *item = all; item < all + sizeof all / sizeof *all; item++)
#define AT(found, start) SHOW((found) ? (char *)(found) - (char *)(start) : -1)
#define SIGN(order) SHOW(((order) > 0) - ((order) < 0))

static char to[12];
static wchar_t wide[12];

/* Shows both buffers, and sets them back. */
static void filled(void *result) {
    for (int i = 0; i < 12; i++) {
        printf("%d/%d ", to[i], wide[i]);
        to[i] = wide[i] = i == 2 ? 0 : 'A' + i;
        if (result == to + i || result == wide + i)
            printf("< ");
    }
    printf("\n");
}

PROBE(memcpy, "fills its range") {
    filled(NULL);
    for (int n = 0; n < 5; n++) {
        filled(memcpy(to, "ab\0cd", n)), filled(memmove(to + 1, to, n)), filled(mempcpy(to, "abcd", n));
        filled(memccpy(to, "abcd", 'c', n)), filled(memset(to, 300, n));
        bcopy(to, to + 1, n), filled(NULL), bzero(to, n), filled(NULL), explicit_bzero(to, n), filled(NULL);
        filled(wmemcpy(wide, L"abcd", n)), filled(wmemmove(wide, wide + 1, n));
        filled(wmempcpy(wide, L"abcd", n)), filled(wmemset(wide, 300, n));
    }
    return 1;
}

PROBE(strcpy, "copies, cuts and pads") {
    filled(NULL), filled(strcpy(to, "abc")), filled(stpcpy(to, "abc")), filled(strcat(to, "abc"));
    filled(wcscpy(wide, L"abc")), filled(wcpcpy(wide, L"abc")), filled(wcscat(wide, L"abc"));
    for (int n = 0; n < 6; n++) {
        filled(strncpy(to, "abc", n)), filled(stpncpy(to, "abc", n)), filled(strncat(to, "abc", n));
        filled(wcsncpy(wide, L"abc", n)), filled(wcpncpy(wide, L"abc", n)), filled(wcsncat(wide, L"abc", n));
        SHOW(strxfrm(to, "abc", n)), SHOW(wcsxfrm(wide, L"abc", n)), filled(NULL);
#if __GLIBC_PREREQ(2, 38)
        SHOW(strlcpy(to, "abc", n)), filled(NULL), SHOW(strlcat(to, "abc", n)), filled(NULL);
#endif
    }
    return 1;
}

PROBE(strdup, "copies") {
    return printf("%s %s %s %ls\n", strdup("ab"), strndup("abc", 2), strndup("a", 9), wcsdup(L"ab"));
}

PROBE(strdup, "fails with ENOMEM") {
    UNSTAGED("strdup(3)");
    return !strdup("a") && !strndup("a", 1) && !wcsdup(L"a") && errno == ENOMEM;
}

PROBE(memcmp, "orders") {
    static const char texts[][4] = {"", "a", "ab", "aB", "a\377"};
    static const wchar_t wides[][4] = {L"", L"a", L"ab", L"aB", {'a', -1}};
    for (int i = 0; i < 25; i++) {
        const char *a = texts[i / 5], *b = texts[i % 5];
        const wchar_t *c = wides[i / 5], *d = wides[i % 5];
        SHOW(memcmp(a, b, 2)), SHOW(!bcmp(a, b, 2)), SHOW(strcmp(a, b)), SHOW(strncmp(a, b, 1));
        SHOW(strcasecmp(a, b)), SHOW(strncasecmp(a, b, 2)), SHOW(strcoll(a, b));
        SIGN(wmemcmp(c, d, 2)), SIGN(wcscmp(c, d)), SIGN(wcsncmp(c, d, 1)), SIGN(wcscoll(c, d));
        SHOW(wcscasecmp(c, d)), SHOW(wcsncasecmp(c, d, 2));
    }
    return 1;
}

PROBE(strlen, "finds or misses") {
    static const char text[] = "abcabC", parts[][3] = {"", "a", "ab", "bc", "BC", "x"};
    static const wchar_t line[] = L"abcabC", wides[][3] = {L"", L"a", L"ab", L"bc", L"BC", L"x"};
    for (int i = 0; i < 6; i++) {
        const char *part = parts[i];
        const wchar_t *piece = wides[i];
        SHOW(strlen(part)), SHOW(strnlen(part, 1)), SHOW(strspn(text, part)), SHOW(strcspn(text, part));
        AT(memchr(text, *part, 6), text), AT(memrchr(text, *part, 6), text), AT(rawmemchr(text, text[i]), text);
        AT(memmem(text, 5, part, strlen(part)), text), AT(strchr(text, *part), text);
        AT(strrchr(text, *part), text), AT(strchrnul(text, *part), text), AT(index(text, *part), text);
        AT(rindex(text, *part), text), AT(strpbrk(text, part), text), AT(strstr(text, part), text);
        AT(strcasestr(text, part), text);
        SHOW(wcslen(piece)), SHOW(wcsnlen(piece, 1)), SHOW(wcsspn(line, piece)), SHOW(wcscspn(line, piece));
        AT(wmemchr(line, *piece, 6), line), AT(wcschr(line, *piece), line), AT(wcsrchr(line, *piece), line);
        AT(wcschrnul(line, *piece), line), AT(wcspbrk(line, piece), line), AT(wcsstr(line, piece), line);
    }
    return 1;
}

PROBE(strtok, "cuts into tokens") {
    char a[] = ",a,,b", b[] = ",a,,b,", c[] = ",a,,b", *rest, *left = c, *token;
    wchar_t d[] = L",a,,b", *more, *word;
    for (int i = 0; i < 5; i++) {
        token = strtok(i ? NULL : a, ","), AT(token, a);
        token = strtok_r(i ? NULL : b, ",", &rest), AT(token, b), AT(rest, b);
        token = strsep(&left, ","), AT(token, c), AT(left, c);
        errno = 0, word = wcstok(i ? NULL : d, L",", &more), AT(word, d), AT(more, d), SHOW(errno);
    }
    return 1;
}

PROBE(isupper, "classifies as the C locale does") {
    for (int c = -128; c < 256; c++) {
        int all[] = {
            (isupper)(c), (islower)(c), (isalpha)(c), !(isdigit)(c), (isxdigit)(c), (isspace)(c),
            (isprint)(c), (isgraph)(c), (isblank)(c), (iscntrl)(c), (ispunct)(c), (isalnum)(c),
            (isascii)(c), (toascii)(c), toupper(c), tolower(c), (_tolower)(c), (_toupper)(c),
            iswupper(c), iswlower(c), iswalpha(c), iswdigit(c), iswxdigit(c), iswspace(c),
            iswprint(c), iswgraph(c), iswblank(c), iswcntrl(c), iswpunct(c), iswalnum(c),
            towlower(c), towupper(c), !iswctype(c, wctype("punct")), !iswctype(c, wctype("none")),
        };
        for (int i = 0; i < 34; i++)
            printf("%d ", i >= 18 && i < 30 ? !all[i] : all[i]);
        printf("\n");
    }
    return 1;
}

PROBE(btowc, "converts ASCII, or fails with EILSEQ") {
    EACH(c, 0, 'a', 127, 128, 255) {
        char text[] = {'x', *c, 0};
        wchar_t line[] = {'x', *c, 0};
        SHOW(btowc(*c)), SHOW(wctob(*c)), SHOW_CALL(mblen(text + 1, 1)), SHOW(MB_CUR_MAX);
        SHOW_CALL(mbtowc(wide, text + 1, 1)), SHOW_CALL(wctomb(to, *c)), filled(NULL);
        SHOW_CALL(mbstowcs(wide, text, 5)), SHOW_CALL(wcstombs(to, line, 5)), filled(NULL);
    }
    return 1;
}

PROBE(setlocale, "gives the C locale, or fails with EINVAL") {
    printf("%s %s ", setlocale(LC_ALL, NULL), setlocale(LC_ALL, "POSIX"));
    printf("%s %s %d\n", localeconv()->decimal_point, localeconv()->thousands_sep, localeconv()->frac_digits);
    return SHOW_CALL(setlocale(99, "C") == NULL);
}

PROBE(setlocale, "takes another locale from the environment") {
    STAGE(setenv("LC_ALL", "C.UTF-8", 1);)
    return setlocale(LC_ALL, "") && MB_CUR_MAX > 1;
}

#define PARSED(parse, text, end) SHOW_CALL(parse(text, &end, *base)), AT(end, text)

PROBE(atoi, "reads an integer, or fails with ERANGE or EINVAL") {
    static const char texts[][24] = {"", " -17x", "0x1f", "0x", "+010", "4294967297", "-9223372036854775809"};
    for (int i = 0; i < 7; i++) {
        const char *text = texts[i];
        wchar_t line[24], *stop = line;
        char *end = (char *)text;
        mbstowcs(line, text, 24);
        SHOW_CALL(atoi(text)), SHOW_CALL(atol(text)), SHOW_CALL(atoll(text));
        EACH(base, 0, 1, 10, 16) {
            PARSED(strtol, text, end), PARSED(strtoll, text, end), PARSED(strtoimax, text, end);
            PARSED(strtoul, text, end), PARSED(strtoull, text, end), PARSED(strtoumax, text, end);
            PARSED(wcstol, line, stop), PARSED(wcstoll, line, stop), PARSED(wcstoimax, line, stop);
            PARSED(wcstoul, line, stop), PARSED(wcstoull, line, stop), PARSED(wcstoumax, line, stop);
        }
    }
    return 1;
}

static void show_real(const char *name, long double value) {
    int error = errno;
    printf("%s %La %d\n", name, value == value ? value : NAN, error);
}

#define REAL_CALL(name, ...) (errno = 0, show_real(#name, (name)(__VA_ARGS__)))

PROBE(atof, "reads a number, or fails with ERANGE") {
    static const char texts[][12] = {"", " -1.5e1x", "0x1.8p1", "1e", "1e39", "1e-320", "1e5000", "INFinit"};
    for (int i = 0; i < 8; i++) {
        const char *text = texts[i];
        wchar_t line[12], *stop;
        char *end;
        mbstowcs(line, text, 12);
        REAL_CALL(atof, text), REAL_CALL(strtof, text, &end), REAL_CALL(strtod, text, &end);
        REAL_CALL(strtold, text, &end), REAL_CALL(wcstof, line, &stop), REAL_CALL(wcstod, line, &stop);
        REAL_CALL(wcstold, line, &stop), AT(end, text), AT(stop, line);
    }
    return 1;
}

PROBE(abs, "computes") {
    EACH(n, -2147483647, -8, 0, 7) {
        SHOW(abs(*n)), SHOW(labs(*n)), SHOW(llabs(*n)), SHOW(imaxabs(*n));
        SHOW(div(*n, 3).quot), SHOW(ldiv(*n, -3).rem), SHOW(lldiv(*n, 3).rem), SHOW(imaxdiv(*n, -3).quot);
        SHOW(ffs(*n)), SHOW(ffsl(*n * 65536l)), SHOW(ffsll(*n));
    }
    return 1;
}

PROBE(strerror, "words an error") {
    EACH(number, -1, 0, ENOENT, 41, 133, 999)
        printf("%s/%s\n", strerror(*number), strerror_r(*number, to, sizeof to));
    return 1;
}

static int by_tens(const void *a, const void *b) {
    printf("%d?%d ", *(const int *)a, *(const int *)b);
    return *(const int *)a / 10 - *(const int *)b / 10;
}

static int by_tens_with(const void *a, const void *b, void *sign) { return by_tens(a, b) * *(int *)sign; }

PROBE(qsort, "compares in glibc's order") {
    int items[] = {31, 12, 50, 11, 30}, sign = -1;
    qsort_r(items, 5, sizeof *items, by_tens_with, &sign), qsort(items, 5, sizeof *items, by_tens);
    EACH(key, 0, 10, 35, 50) {
        int *found = bsearch(key, items, 5, sizeof *items, by_tens);
        AT(found, items);
    }
    return 1;
}

PROBE(getopt, "reads options, and moves operands back") {
    static const struct option longer[] = {{"level", required_argument, NULL, 'l'}, {0}};
    for (int is_long = 0; is_long < 2; is_long++) {
        char *words[] = {"p", "x", "-ab1", "-q", "--lev=2", "y", "-b", NULL};
        optind = opterr = 0;
        for (int found = 0; found != -1;) {
            found = is_long ? getopt_long(7, words, "ab:", longer, NULL) : getopt(7, words, "ab:");
            printf("%d %d %d %s %s\n", found, optind, optopt, optarg ? optarg : "-", words[1]);
        }
    }
    return 1;
}

#define THREE(a, b, c, ...) REAL_CALL(a, __VA_ARGS__), REAL_CALL(b, __VA_ARGS__), REAL_CALL(c, __VA_ARGS__)

static void of_one(double x) {
    int exponent;
    float small;
    double whole;
    long double large;
    THREE(fabs, fabsf, fabsl, x), THREE(sqrt, sqrtf, sqrtl, x), THREE(floor, floorf, floorl, x);
    THREE(ceil, ceilf, ceill, x), THREE(trunc, truncf, truncl, x), THREE(round, roundf, roundl, x);
    THREE(rint, rintf, rintl, x), THREE(nearbyint, nearbyintf, nearbyintl, x);
    THREE(lround, lroundf, lroundl, x), THREE(llround, llroundf, llroundl, x);
    THREE(lrint, lrintf, lrintl, x), THREE(llrint, llrintf, llrintl, x);
    SHOW(!(isnan)(x)), SHOW(!isnanf(x)), SHOW(!isnanl(x)), SHOW((isinf)(x)), SHOW(isinff(x)), SHOW(isinfl(x));
    SHOW(!finite(x)), SHOW(!finitef(x)), SHOW(!finitel(x));
    THREE(frexp, frexpf, frexpl, x, &exponent), SHOW(exponent);
    REAL_CALL(modf, x, &whole), REAL_CALL(modff, x, &small), REAL_CALL(modfl, x, &large);
    THREE(acos, acosf, acosl, x), THREE(acosh, acoshf, acoshl, x), THREE(asin, asinf, asinl, x);
    THREE(asinh, asinhf, asinhl, x), THREE(atan, atanf, atanl, x), THREE(atanh, atanhf, atanhl, x);
    THREE(cbrt, cbrtf, cbrtl, x), THREE(cos, cosf, cosl, x), THREE(cosh, coshf, coshl, x);
    THREE(erf, erff, erfl, x), THREE(erfc, erfcf, erfcl, x), THREE(exp, expf, expl, x);
    THREE(exp10, exp10f, exp10l, x), THREE(exp2, exp2f, exp2l, x), THREE(expm1, expm1f, expm1l, x);
    THREE(ilogb, ilogbf, ilogbl, x), THREE(j0, j0f, j0l, x), THREE(j1, j1f, j1l, x);
    THREE(log, logf, logl, x), THREE(log10, log10f, log10l, x), THREE(log1p, log1pf, log1pl, x);
    THREE(log2, log2f, log2l, x), THREE(logb, logbf, logbl, x), THREE(sin, sinf, sinl, x);
    THREE(roundeven, roundevenf, roundevenl, x), THREE(sinh, sinhf, sinhl, x), THREE(tan, tanf, tanl, x);
    THREE(tanh, tanhf, tanhl, x), THREE(tgamma, tgammaf, tgammal, x), THREE(y0, y0f, y0l, x);
    THREE(y1, y1f, y1l, x), THREE(jn, jnf, jnl, 2, x), THREE(yn, ynf, ynl, 2, x);
    THREE(ldexp, ldexpf, ldexpl, x, 2000), THREE(scalbn, scalbnf, scalbnl, x, -2000);
    THREE(scalbln, scalblnf, scalblnl, x, 200);
}

static void of_two(double x, double y) {
    double _Complex z = __builtin_complex(x, y);
    THREE(fmin, fminf, fminl, x, y), THREE(fmax, fmaxf, fmaxl, x, y), THREE(fmod, fmodf, fmodl, x, y);
    THREE(copysign, copysignf, copysignl, x, y), THREE(atan2, atan2f, atan2l, x, y);
    THREE(fdim, fdimf, fdiml, x, y), THREE(hypot, hypotf, hypotl, x, y), THREE(pow, powf, powl, x, y);
    THREE(nextafter, nextafterf, nextafterl, x, y), THREE(nexttoward, nexttowardf, nexttowardl, x, y);
    THREE(remainder, remainderf, remainderl, x, y), THREE(fma, fmaf, fmal, x, y, y);
    THREE(creal, crealf, creall, z), THREE(cimag, cimagf, cimagl, z), THREE(cabs, cabsf, cabsl, z);
    THREE(carg, cargf, cargl, z), REAL_CALL(cimag, conj(z)), REAL_CALL(cimagf, conjf(z));
    REAL_CALL(cimagl, conjl(z));
}

PROBE(fabs, "computes, or fails with EDOM or ERANGE") {
    static const double values[] = {0, -1, 0.5, 2.5, 1e-310, 1e308, -INFINITY, NAN};
    for (int i = 0; i < 8; i++) {
        of_one(values[i]);
        for (int j = 0; j < 8; j++)
            of_two(values[i], values[j]);
    }
    return 1;
}
