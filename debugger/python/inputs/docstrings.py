"""Finds a parameter's type in a docstring of the Sphinx, Google or NumPy style."""

from __future__ import annotations

import ast
import re
import typing
from collections import abc
from types import ModuleType, NoneType
from typing import Any, NamedTuple

from merger.debugger.python.inputs import names

_TYPE_FIELDS = (
    r"^\s*[:@]type\s+\\?\*{0,2}NAME\s*:\s*(\S.*)",
    r"^\s*:(?:param|parameter|arg|argument|key|keyword)\s+(\S.*?)\s+\\?\*{0,2}NAME\s*:",
    r"^\s*\*{0,2}NAME\s*\(((?:[^()\n]|\([^()\n]*\))+)\)\s*(?::|--)",
    r"^\s*(?:\w+, *)*\*{0,2}NAME(?:, *\w+)* +: +(\S.*)",
)
_DESCRIPTION = r"^([ \t]*)(?:[:@]param\s+)?NAME\s*(?::|--)(.*(?:\n\1[ \t]+\S.*)*)"
_IN_PROSE = (r"\((?:an? |one of )([^()]+)\)", r"^(?:an?|the) ((?:\S+ ){0,4}\S+)")
_NOISE = r":[\w:]+:`[~.]*|[`~]|,?\s*\b(?:optional|required)\b(?!\[)|[,;.]?\s*\(?\bdefaults?\b.*"
_WORDS: dict[str, Any] = {
    **dict.fromkeys(("str", "string", "text", "unicode", "basestring", "char", "character"), str),
    **dict.fromkeys(("int", "integer", "long"), int),
    **dict.fromkeys(("float", "number", "numeric", "real", "scalar"), float),
    **dict.fromkeys(("bool", "boolean", "true", "false"), bool),
    **dict.fromkeys(("bytes", "bytestring", "byte string", "bytes-like"), bytes),
    **dict.fromkeys(("dict", "dictionary", "dict-like", "mapping"), dict),
    **dict.fromkeys(("list", "sequence", "collection"), list),
    **dict.fromkeys(("callable", "function", "func", "callback"), abc.Callable),
    **dict.fromkeys(("iterator", "generator"), abc.Iterator),
    **dict.fromkeys(("file", "file-like", "stream"), typing.TextIO),
    **dict.fromkeys(("none", "nonetype"), NoneType),
    "iterable": abc.Iterable,
    "set": set,
    "tuple": tuple,
}


class Documented(NamedTuple):
    options: list[Any]
    is_whole: bool
    """Whether it was given as a type, and all of it was understood."""


def documented(docstring: str, parameter: str, space: names.Space) -> Documented | None:
    if parameter not in docstring:
        return None
    for pattern in _TYPE_FIELDS:
        if found := re.search(pattern.replace("NAME", parameter), docstring, re.MULTILINE):
            options = _alternatives(found[1], space)
            if known := [each for each in options if each is not None]:
                return Documented(known, len(known) == len(options))
    if found := re.search(_DESCRIPTION.replace("NAME", parameter), docstring, re.MULTILINE):
        prose = " ".join(found[2].split()).replace("number of", "integer")
        for pattern in _IN_PROSE:
            words = phrase[1].split() if (phrase := re.search(pattern, prose, re.I)) else []
            for count in range(len(words), 0, -1):
                options = _alternatives(" ".join(words[:count]), space)
                if options and None not in options:
                    return Documented(options, False)
    return None


def _alternatives(text: str, space: names.Space) -> list[Any]:
    """None stands for one that is not understood."""
    text, parts, depth = re.sub(_NOISE, "", text, flags=re.I).strip(" ."), [""], 0
    for token in re.split(r"([\[\](){}|/]|,? or |,)", text):
        depth += (token in ("[", "(", "{")) - (token in ("]", ")", "}"))
        if not depth and token in ("|", "/", ",", " or ", ", or "):
            parts.append("")
        else:
            parts[-1] += token
    return [_type(part.strip(), space) for part in parts if part.strip()]


def _type(text: str, space: names.Space) -> Any:
    text = re.sub(r"^(?:an?|any) | (?:object|instance|value)s?$", "", text, flags=re.I)
    if found := re.fullmatch(r"([\w.]+)(?: of |\()(.+?)\)?", text):
        whole = _type(found[1], space)
        parts = [_type(part, space) or Any for part in re.split(r" to |[:,] *", found[2])]
        if whole is tuple:
            return whole[tuple(parts) if parts[1:] else (parts[0], ...)]
        fits = len(parts) == 1 + (whole is dict) and hasattr(whole, "__class_getitem__")
        return whole[tuple(parts)] if fits and whole is not abc.Callable else whole
    if known := _WORDS.get(text.lower()) or _WORDS.get(text.lower().removesuffix("s")):
        return known
    if re.fullmatch(r"\{.*\}|'[^']*'|\"[^\"]*\"", text):
        try:
            return typing.Literal[ast.literal_eval(f"({text.strip('{}')},)")]
        except (SyntaxError, ValueError, TypeError):
            return None
    if not re.fullmatch(r"[A-Za-z_][\w.]*(\[[\w.,|\[\] ]+\])?", text):  # nothing else is evaluated
        return None
    for spelling in text, re.sub(r"^[\w.]+\.", "", text):
        named = names.evaluate(spelling, space)
        named = names.everyday(spelling) if isinstance(named, ModuleType) else named
        is_type = isinstance(named, type) or typing.get_origin(named)
        if is_type and not names.is_unread(named) and named not in (object, Any):
            return named
    return None
