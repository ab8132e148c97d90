"""Programs with a known number of paths, which no merging can hide at path coverage."""

C_BITS = """
#include <assert.h>
#include <stdlib.h>
#include "limit.h"
const char *built = __FILE__ " " __DATE__ " " __TIME__; int main(void) {
    int n = 0;
    for (int i = 0; i < BITS; i++) {
        n *= 2;
        if (rand() % 2)
            n++;
    }
    assert(n != 21);
    assert(n != (1 << BITS) - 2);
    return 0;
}
"""

PYTHON_BITS = """
def bits({parameters}):
    n = 0
    for bit in ({names}):
        n *= 2
        if bit:
            n += 1
    assert n != 21
    assert n != 2**{count} - 2
"""


def bits(folder, language, count):
    """A target with 2**count paths and two bugs."""
    if language == "c":
        (folder / "limit.h").write_text(f"#define BITS {count}\n")
        (folder / "bits.c").write_text(C_BITS)
        return str(folder / "bits.c")
    names = [f"b{index}" for index in range(count)]
    parameters = ", ".join(f"{name}: bool" for name in names)
    source = PYTHON_BITS.format(parameters=parameters, names=", ".join(names), count=count)
    (folder / "bits.py").write_text(source)
    return f"{folder / 'bits.py'}:bits"
