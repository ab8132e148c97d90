"""Reports that the sanitizer gives only for some layouts of a program."""

import pytest

from merger.debugger.c.unmodified.symptoms import of_sanitizers


@pytest.mark.parametrize(
    ("heading", "where", "text"),
    [
        ("alloc-dealloc-mismatch (operator new [] vs free)", "in stack of", "attempting free"),
        ("attempting double-free", "in stack of thread T0", "attempting free"),
        ("attempting double-free", "0 bytes inside of 8-byte region", "attempting double-free"),
    ],
)
def test_a_free_outside_the_heap_under_another_name(tmp_path, heading, where, text):
    output = f"==1==ERROR: AddressSanitizer: {heading} on 0x20\n\n0x20 is located {where}\n"
    assert next(of_sanitizers(output, tmp_path)).text.startswith(text)
