"""The directives that outlast preprocessing: `#embed`, and the pragmas that change meaning."""

from __future__ import annotations

import base64
import re

from merger.frontend import limits

_EMBED = re.compile(r'\n#embed "\." __gnu__::__base64__\(([^)]*)\)')
_PACK = re.compile(r"\n#pragma pack\s*\((.*)\)")
# The name, and what it is an alias of, if anything.
WEAK = re.compile(r"\n#pragma weak +([\w$]+)(?: *= *([\w$]+))?")
RENAME = re.compile(r"\n#pragma redefine_extname +([\w$]+) +([\w$]+)")
# Of gcc's other pragmas, none changes what a program does. It ignores those that it does not know.
UNFOLLOWED = re.compile(
    r"\n(#pragma (?:scalar_storage_order +big.*|STDC +FLOAT_CONST_DECIMAL64 +ON"
    r"|GCC +optimize\b(.*)|GCC +pch_preprocess.*))"
)


def with_embedded(text: str, path: str) -> str:
    """gcc leaves most of a long `#embed` in base64. This spells it out as numbers."""

    def numbers(found: re.Match[str]) -> str:
        data = base64.b64decode(found[1])
        if 2 * len(data) > limits.TOKENS.most:
            raise limits.TOKENS.refusal(path)
        return "\n" + ",".join(map(str, data))

    return _EMBED.sub(numbers, text)


def packing(text: str) -> list[tuple[int, int]]:
    """Each offset from which `#pragma pack` sets another limit on alignment, and that limit."""
    changes = []
    limit = 0
    saved: list[tuple[list[str], int]] = []
    for found in _PACK.finditer(text):
        words = re.findall(r"\w+", found[1])
        numbers = [int(word) for word in words if word in ("0", "1", "2", "4", "8", "16")]
        names = [word for word in words[1:] if word.isidentifier()]
        if words[:1] == ["push"]:
            saved.append((names, limit))
        elif words[:1] == ["pop"] and saved:
            named = [index for index, (label, _) in enumerate(saved) if names and label == names]
            index = named[-1] if named else -1
            limit = saved[index][1]
            del saved[index:]
        if numbers or not words:
            limit = numbers[0] if numbers else 0
        changes.append((found.start(), limit))
    return changes
