"""Sorts attributes and pragmas: each is honoured, known to be harmless, or a gap."""

from __future__ import annotations

import re
from collections.abc import Iterable

from merger.frontend.c.flags import sign_of_optimization
from merger.frontend.c.syntax import directives
from merger.frontend.c.syntax.attributes import Attribute
from merger.frontend.c.syntax.headers import own_text
from merger.frontend.c.syntax.tokens import Source, Token

_HONOURED = """
    alias aligned always_inline cleanup common constructor destructor gnu_inline ifunc mode
    ms_struct nocommon noreturn packed transparent_union vector_size weak weakref
"""
# They steer warnings and the generated code, promise what a correct program keeps, or are ignored.
_HARMLESS = """
    access alloc_align alloc_size artificial assume assume_aligned cdecl cf_check cold const
    counted_by deprecated designated_init dllexport dllimport error externally_visible fallthrough
    fastcall fd_arg fd_arg_read fd_arg_write flag_enum flatten force_align_arg_pointer format
    format_arg function_return gcc_struct hot indirect_branch indirect_return init_priority leaf
    malloc may_alias maybe_unused ms_abi musttail no_address_safety_analysis no_icf
    no_instrument_function no_profile_instrument_function no_reorder no_sanitize
    no_sanitize_address no_sanitize_coverage no_sanitize_thread no_sanitize_undefined
    no_split_stack no_stack_limit no_stack_protector nocf_check noclone nodiscard noinline noipa
    nonnull nonnull_if_nonzero nonstring noplt nothrow null_terminated_string_arg
    patchable_function_entry pure regparm reproducible retain returns_nonnull returns_twice
    sentinel simd stack_protect stdcall strict_flex_array sysv_abi tainted_args target
    target_clones tls_model unavailable uninitialized unsequenced unused used visibility
    warn_if_not_aligned warn_unused warn_unused_result warning zero_call_used_regs
"""
_KNOWN = frozenset((_HONOURED + _HARMLESS).split())
_RUN_BY_THE_LOADER = re.compile(r"\.((pre)?init|fini|[cd]tors)")


def review_attributes(attributes: Iterable[Attribute]) -> None:
    for attribute in attributes:
        if attribute.name in _KNOWN:
            continue
        token, argument = attribute.span.at, text_of(attribute.arguments)
        match attribute.name:
            case "section" if not _RUN_BY_THE_LOADER.match(argument):
                continue
            case "scalar_storage_order" if argument == "little-endian":
                continue
            case "optimize" if not _can_tell(token.line.source, argument):
                continue
        what = f"the attribute {attribute.name}" + f"({argument})" * bool(argument)
        token.line.source.pass_over(what, token.start)


def review_pragmas(source: Source) -> None:
    for found in directives.UNFOLLOWED.finditer(source.text):
        pragma, optimizations = found.groups()
        if optimizations is None or _can_tell(source, optimizations):
            source.pass_over(pragma, found.start(1))


def text_of(arguments: Iterable[Token]) -> str:
    """Without the quotes of strings."""
    return "".join(token.value.strip('"') for token in arguments)


def _can_tell(source: Source, options: str) -> bool:
    signs = map(sign_of_optimization, re.findall(r"[\w=.-]+", options))
    return any(sign is not None and re.search(sign, own_text(source)) for sign in signs)
