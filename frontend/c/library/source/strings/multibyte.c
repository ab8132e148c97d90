/* Between bytes and wide characters. In the C locale only ASCII converts. */
#include "library.h"

/* functions: btowc wctob mbtowc mblen wctomb mbstowcs wcstombs
   internal: __ctype_get_mb_cur_max
   exact: converts ASCII, or fails with EILSEQ */

/* How many of the first `most` characters are from 1 to 127, before any other. */
size_t __merger_ascii_length(const char *text, size_t most);
size_t __merger_wide_ascii_length(const wchar_t *text, size_t most);
void __merger_narrow(char *target, const wchar_t *source, size_t count);

static long unless_invalid(int is_invalid, long result) {
    errno = __merger_choose(is_invalid, EILSEQ, errno);
    return __merger_choose(is_invalid, -1, result);
}

/* glibc drops Unicode's language tags, where any other character would be an error. */
static int is_tag(wchar_t c) { return c >> 7 == 0xe0000 >> 7; }

size_t __ctype_get_mb_cur_max(void) { return 1; }
unsigned btowc(int byte) { return __merger_choose((unsigned)byte < 128, byte, -1); }
int wctob(unsigned c) { return __merger_choose(c < 128, c, -1); }

int mbtowc(wchar_t *target, const char *text, size_t size) {
    if (!text)
        return 0;
    int is_there = (size != 0) | (*text == 0), is_ascii = (unsigned char)*text < 128;
    __merger_widen(target, text, (target != NULL) & is_there & is_ascii);
    return unless_invalid(is_there & !is_ascii, __merger_choose(is_there, *text != 0, -1));
}

int mblen(const char *text, size_t size) { return mbtowc(NULL, text, size); }

int wctomb(char *target, wchar_t c) {
    if (!target)
        return 0;
    int is_ascii = (unsigned)c < 128;
    __merger_narrow(target, &c, is_ascii);
    return unless_invalid(!is_ascii & !is_tag(c), is_ascii);
}

size_t mbstowcs(wchar_t *target, const char *text, size_t most) {
    most = __merger_choose(target != NULL, most, -1);
    size_t length = __merger_ascii_length(text, most);
    wchar_t stop = 0;
    __merger_widen(&stop, text + length, length < most);
    if (target)
        __merger_widen(target, text, length + ((length < most) & (stop == 0)));
    return unless_invalid(stop != 0, length);
}

size_t wcstombs(char *target, const wchar_t *text, size_t most) {
    most = __merger_choose(target != NULL, most, -1);
    for (size_t done = 0;;) {
        size_t length = __merger_wide_ascii_length(text, most - done), stops = length < most - done;
        wchar_t stop = 0;
        wmemcpy(&stop, text + length, stops);
        if (target)
            __merger_narrow(target + done, text, length + (stops & (stop == 0)));
        done += length, text += length + 1;
        if (!is_tag(stop))
            return unless_invalid(stop != 0, done);
    }
}
