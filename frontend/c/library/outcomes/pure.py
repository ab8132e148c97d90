"""Outcomes of the calls that depend on their arguments alone."""

from frontend.c.library.outcomes.row import Row

ROWS = (
    Row(
        """strdup strndup wcsdup isupper islower isalpha isdigit isxdigit isspace isprint
        isgraph isblank iscntrl ispunct isalnum isascii toascii _tolower _toupper iswupper
        iswlower iswalpha iswdigit iswxdigit iswspace iswprint iswgraph iswblank iswcntrl
        iswpunct iswalnum towlower towupper wctype iswctype creal cimag cabs carg conj crealf
        cimagf cabsf cargf conjf creall cimagl cabsl cargl conjl div ldiv lldiv imaxdiv strerror
        strerror_r __xpg_strerror_r __memcpy_chk __memmove_chk __mempcpy_chk __memset_chk
        __strncpy_chk __stpncpy_chk __strlcpy_chk __strlcat_chk __wcstombs_chk __mbstowcs_chk
        __wmemcpy_chk __wmemmove_chk __wmempcpy_chk __wmemset_chk __wcsncpy_chk __wcpncpy_chk
        __strcpy_chk __stpcpy_chk __strcat_chk __strncat_chk __wcscpy_chk __wcpcpy_chk
        __wcscat_chk __wcsncat_chk __explicit_bzero_chk optarg optind opterr optopt getopt_long
        getopt __posix_getopt strtol strtoll strtoimax strtoul strtoull strtoumax wcstol wcstoll
        wcstoimax wcstoul wcstoull wcstoumax __isoc23_strtol __isoc23_strtoll __isoc23_strtoimax
        __isoc23_strtoul __isoc23_strtoull __isoc23_strtoumax __isoc23_wcstol __isoc23_wcstoll
        __isoc23_wcstoimax __isoc23_wcstoul __isoc23_wcstoull __isoc23_wcstoumax setlocale
        localeconv __ctype_get_mb_cur_max btowc wctob mbtowc mblen wctomb mbstowcs wcstombs
        strtof strtod strtold wcstof wcstod wcstold qsort qsort_r bsearch bzero explicit_bzero
        bcopy bcmp index rindex rawmemchr mempcpy wmempcpy memccpy stpcpy wcpcpy stpncpy wcpncpy
        strlcpy strlcat strcoll wcscoll strxfrm wcsxfrm strtok_r __strtok_r strtok strsep wcstok
        atoi atol atoll atof sqrt sqrtf sqrtl fmod fmodf fmodl ldexp ldexpf ldexpl scalbn
        scalbnf scalbnl acos acosf acosl acosh acoshf acoshl asin asinf asinl atanh atanhf
        atanhl cos cosf cosl cosh coshf coshl erfc erfcf erfcl exp expf expl exp10 exp10f exp10l
        exp2 exp2f exp2l expm1 expm1f expm1l j1 j1f j1l log logf logl log10 log10f log10l log1p
        log1pf log1pl log2 log2f log2l sin sinf sinl sinh sinhf sinhl tan tanf tanl tgamma
        tgammaf tgammal y0 y0f y0l y1 y1f y1l atan2 atan2f atan2l fdim fdimf fdiml hypot hypotf
        hypotl nextafter nextafterf nextafterl pow powf powl remainder remainderf remainderl jn
        jnf jnl yn ynf ynl ilogb ilogbf ilogbl nexttoward nexttowardf nexttowardl scalbln
        scalblnf scalblnl fabs fabsf fabsl floor floorf floorl ceil ceilf ceill trunc truncf
        truncl round roundf roundl rint rintf rintl nearbyint nearbyintf nearbyintl lround
        lroundf lroundl llround llroundf llroundl lrint lrintf lrintl llrint llrintf llrintl
        isnan isnanf isnanl isinf isinff isinfl finite finitef finitel __isnan __isnanf __isnanl
        __isinf __isinff __isinfl __finite __finitef __finitel __signbit __signbitf __signbitl
        __fpclassify __fpclassifyf __fpclassifyl fmin fminf fminl fmax fmaxf fmaxl copysign
        copysignf copysignl frexp frexpf frexpl modf modff modfl asinh asinhf asinhl atan atanf
        atanl cbrt cbrtf cbrtl erf erff erfl fma fmaf fmal j0 j0f j0l logb logbf logbl roundeven
        roundevenf roundevenl tanh tanhf tanhl memcpy memmove wmemcpy wmemmove memset wmemset
        strcpy wcscpy strncpy wcsncpy strcat wcscat strncat wcsncat memcmp wmemcmp strncmp
        wcsncmp strncasecmp wcsncasecmp strcmp wcscmp strcasecmp wcscasecmp strspn wcsspn
        strcspn wcscspn strlen wcslen strnlen wcsnlen memchr wmemchr memrchr strchr wcschr
        strchrnul wcschrnul strrchr wcsrchr strpbrk wcspbrk strstr wcsstr strcasestr memmem abs
        labs llabs imaxabs ffs ffsl ffsll toupper tolower""",
    ),
)
