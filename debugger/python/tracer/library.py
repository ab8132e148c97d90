"""Follows the parts of the standard library that the target mentions.

A module that is written in Python is lowered, but its functions keep their code, since native code
and the tracer use them too. Followed code calls a lowered copy in the place of each. The module's
own state thus stays native. What is written in C has models in `prelude/library`.

Each module has a fixed range of negative site numbers, so its lowered code can be cached alone. The
driver knows none of them, and so blames a fault on the line that called the library.
"""

from __future__ import annotations

import ast
import importlib
import importlib.util
import marshal
import os
import re
import sys
from collections.abc import Callable, Iterable
from types import CodeType, FunctionType, ModuleType
from typing import NamedTuple

from merger.debugger.python.tracer import frames
from merger.debugger.python.tracer.journal import TRACER
from merger.frontend.python import lower
from merger.frontend.python.sites import Site

Cache = Callable[[str, bytes | None], bytes | None]
"""Reads the entry of a name, or writes it."""


class Row(NamedTuple):
    brings: str = ""
    """The other rows that it needs."""
    functions: str = ""
    """A pattern for the qualified names of those that are followed. Empty means all."""


_MODELS = "merger.debugger.python.prelude.library"
_ROWS = {
    "_collections_abc": Row(),
    "_strptime": Row("+dates +date_parsing", r"_strptime$|_calc_julian"),
    "asyncio.locks": Row("+deques"),
    "asyncio.queues": Row("asyncio.locks"),
    "attr._make": Row("", r"_AndValidator\.|_frozen_|Converter\."),
    "attr.converters": Row(),
    "attr.setters": Row(),
    "attr.validators": Row(),
    "base64": Row("+encodings +records"),
    "calendar": Row(
        "+dates", r"isleap|leapdays|weekday|monthrange|timegm|_monthlen|_validate|Illegal"
    ),
    "collections": Row("_collections_abc +deques +dictionaries heapq", r"(?!namedtuple$)"),
    "colorsys": Row(),
    "contextlib": Row("+deques", r"(?!_RedirectStream|chdir)"),
    "csv": Row("+tables", r"Dict"),
    "dataclasses": Row("+copies +proxies", r"_?as(dict|tuple)|fields"),
    "enum": Row("+proxies", r"Enum(Type|Meta)\.__(getitem|iter|len|members|reversed)__"),
    "fractions": Row("numbers"),
    "functools": Row("+caches", r"singledispatch\.<locals>\.wrapper"),
    "genericpath": Row("", r"commonprefix|_splitext|_check_arg_types"),
    "gettext": Row("", r"NullTranslations\.n?p?gettext"),
    "heapq": Row(),
    "html": Row(),
    "ipaddress": Row("+caches"),
    "json": Row("json.decoder json.encoder json.scanner +notation"),
    "json.decoder": Row(),
    "json.encoder": Row(),
    "json.scanner": Row(),
    "numbers": Row(),
    "pathlib": Row("posixpath pathlib._abc pathlib._local"),
    "pathlib._abc": Row(),
    "pathlib._local": Row(),
    "posixpath": Row("genericpath +paths", r"(?!abspath|realpath|expand|ismount|lexists|islink)"),
    "shlex": Row("+deques +streams", r"(?!shlex\.sourcehook)"),
    "statistics": Row("fractions collections", r"median|mode|multimode"),
    "string": Row("collections", r"capwords|Template\.(?!__init_subclass__)"),
    "textwrap": Row(),
    "urllib.parse": Row("collections +caches +unicode +urls"),
    "uuid": Row("", r"UUID\."),
    "+caches": Row(),
    "+combinations": Row(),
    "+copies": Row(),
    "+date_parsing": Row(),
    "+date_texts": Row(),
    "+dates": Row("+date_texts +durations"),
    "+decimals": Row(),
    "+deques": Row(),
    "+dictionaries": Row(),
    "+durations": Row(),
    "+encodings": Row(),
    "+notation": Row(),
    "+paths": Row(),
    "+proxies": Row(),
    "+records": Row(),
    "+streams": Row(),
    "+tables": Row("+streams"),
    "+tasks": Row("asyncio.locks asyncio.queues"),
    "+unicode": Row(),
    "+urls": Row(),
}
"""By module. A plus marks a file of models."""
_BROUGHT_BY = {
    **dict.fromkeys(("attr", "attrs"), "attr._make attr.converters attr.setters attr.validators"),
    **dict.fromkeys(("asyncio", "async"), "+tasks"),
    **dict.fromkeys((".NamedTuple", ".Counter", ".ChainMap", ".Deque"), "collections"),
    **dict.fromkeys((".DefaultDict", ".OrderedDict"), "collections"),
    **dict.fromkeys((".MutableMapping", ".MutableSequence", ".MutableSet"), "_collections_abc"),
    **dict.fromkeys((".AbstractSet", "collections.abc"), "_collections_abc"),
    "binascii": "+encodings",
    "copy": "+copies",
    "datetime": "+dates",
    "itertools": "+combinations",
    "unicodedata": "+unicode",
    ".MappingProxyType": "+proxies",
    "decimal": "+decimals",
    "io": "+streams",
    "struct": "+records",
    ".path": "posixpath",
    "os.path": "posixpath",
    ".strptime": "_strptime",
}
"""By what else the target may mention. A dot marks an attribute, or a name that is imported."""
_SEES_TOO_MUCH = frozenset(
    ("__dict__", "__globals__", "_getframe", "eval", "exec", "globals", "id", "locals", "vars")
)
"""Each can be a gap in followed code, so a library's function that uses one runs for real."""
_SITES_FOR_EACH = 1 << 20
_STANDARD = os.path.dirname(os.__file__)

_ours: dict[str, ModuleType] = {}
_wanted: set[str] = set()
_loaded: set[str] = set()
_generated: list[str] = []
_codes: dict[str, tuple[lower.Codes, str]] = {}
"""By the file name in a function's code. The second part is its row's pattern."""
_copies: dict[FunctionType, FunctionType | None] = {}


def want(*names: str) -> None:
    """The next `load` follows these modules, or models them, if it can."""
    for name in names:
        if name not in _wanted and (name in _ROWS or name in _BROUGHT_BY):
            _wanted.add(name)
            want(*(_ROWS[name].brings if name in _ROWS else _BROUGHT_BY[name]).split())


def want_for(tree: ast.Module, imports: Iterable[str]) -> None:
    words = {*imports}
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute | ast.alias):
            words.add("." + (node.attr if isinstance(node, ast.Attribute) else node.name))
        elif isinstance(node, ast.AsyncFunctionDef):
            words.add("async")
    want(*words)


def load(cache: Cache) -> None:
    """Before objects are adopted."""
    for index, (name, row) in enumerate(_ROWS.items()):
        if name in _wanted and name not in _loaded:
            _loaded.add(name)
            if module := _models(name[1:]) if name[0] == "+" else _module(name):
                _follow(index, module, row, cache)


def _module(name: str) -> ModuleType | None:
    """None if this Python lacks it, or if the target has a module of that name."""
    top = name.partition(".")[0]
    if top in sys.stdlib_module_names:
        spec = importlib.util.find_spec(top)
        if not (spec and spec.origin and spec.origin.startswith((_STANDARD, "frozen"))):
            return None
        try:
            importlib.import_module(name)
        except Exception:
            return None
    return sys.modules.get(name)


def keep_our_modules() -> None:
    """Before they are hidden from the target, which may have its own by the same names."""
    _ours.update(_of_merger())


def _of_merger() -> dict[str, ModuleType]:
    return {name: each for name, each in sys.modules.items() if name.partition(".")[0] == "merger"}


def _put_in_place(modules: dict[str, ModuleType]) -> None:
    for name in _of_merger():
        del sys.modules[name]
    sys.modules.update(modules)


def _models(name: str) -> ModuleType | None:
    theirs, path = _of_merger(), sys.path
    _put_in_place(_ours)
    sys.path = [each for each in path if each.startswith(_STANDARD)]
    try:
        return importlib.import_module(f"{_MODELS}.{name}")
    except (ImportError, AttributeError):  # a module that it needs is the target's, or is not built
        return None
    finally:
        sys.path = path
        keep_our_modules()
        _put_in_place(theirs)


def _follow(index: int, module: ModuleType, row: Row, cache: Cache) -> None:
    path = getattr(module, "__file__", None) or ""
    if not path.endswith(".py") or not os.path.isfile(path):
        return
    status = os.stat(path)
    name = f"{index} {path} {status.st_size} {status.st_mtime_ns} {sys.hexversion}"
    if not (lowered := cache(name, None)):
        with open(path, "rb") as file:
            cache(name, lowered := _lowered(index, path, file.read()))
    is_frozen = module.__spec__ and module.__spec__.origin == "frozen"
    filename = f"<frozen {module.__spec__.name}>" if is_frozen and module.__spec__ else path
    _register(index, module, filename, lowered, row.functions)


def add_generated(module: ModuleType, filename: str, source: str) -> None:
    """For methods that a library has written for one of the target's classes."""
    index = len(_ROWS) + len(_generated)
    _generated.append(filename)
    _register(index, module, filename, _lowered(index, filename, source), "")


def _first_site(index: int) -> int:
    return -(index + 1) * _SITES_FOR_EACH


def _lowered(index: int, path: str, source: str | bytes) -> bytes:
    sites: list[Site] = []
    codes = lower.lower(ast.parse(source, path), path, ~index, sites, {}, _first_site(index))
    return marshal.dumps(([tuple(site) for site in sites], codes))


def _register(index: int, module: ModuleType, filename: str, lowered: bytes, wanted: str) -> None:
    sites, codes = marshal.loads(lowered)
    frames.library_sites.update(enumerate(map(Site._make, sites), _first_site(index)))
    frames.library_modules[~index] = module
    _codes[filename] = codes, wanted
    _copies.clear()


def copy_of(function: FunctionType) -> FunctionType | None:
    """The same function with lowered code, if it belongs to a module that has been loaded."""
    old = function.__code__
    if old.co_filename not in _codes:
        return None
    if function not in _copies:
        copy = None
        if code := _counterpart(old):
            given = function.__globals__, function.__name__, function.__defaults__
            copy = FunctionType(code, *given, function.__closure__)
            copy.__kwdefaults__ = function.__kwdefaults__
        _copies[function] = copy
    return _copies[function]


def _counterpart(old: CodeType) -> CodeType | None:
    codes, wanted = _codes[old.co_filename]
    sees = not _SEES_TOO_MUCH.isdisjoint(old.co_names) and not old.co_filename.startswith(TRACER)
    if sees or not re.match(wanted, old.co_qualname):
        return None
    return lower.counterpart(old, codes.get((old.co_name, old.co_firstlineno), []), frames.site_of)
