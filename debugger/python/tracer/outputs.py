"""Whether what is printed or logged leaves the program for good, so that nothing can read it."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any

_REAL = sys.stdout, sys.stderr
_REAL_INPUT = sys.stdin
_at_start: object = None


def is_real(stream: Any) -> bool:
    is_own = stream is _REAL[0] or stream is _REAL[1]
    return is_own and not stream.closed and vars(stream).keys() <= {"mode"}


def is_redirected() -> bool:
    return sys.stdin is not _REAL_INPUT or not is_real(sys.stdout)


def lineage(logger: Any) -> Iterator[Any]:
    while logger:
        yield logger
        logger = logger.parent


def is_quiet(logger: Any) -> bool:
    """Whether a record goes only to real streams and files, through the library's own code."""
    return _is_standard_logging() and all(map(_has_quiet_handlers, lineage(logger)))


def _is_standard_logging() -> bool:
    logging = sys.modules["logging"]
    last = logging.lastResort
    return (
        is_real(sys.stderr)  # where a record that cannot be formatted is reported
        and logging.getLogRecordFactory() is logging.LogRecord
        and (last is None or _is_quiet_handler(last))
    )


def _is_unaltered(part: Any) -> bool:
    return not part.filters and not any(map(callable, vars(part).values()))


def _has_quiet_handlers(logger: Any) -> bool:
    logging = sys.modules["logging"]
    is_plain = type(logger) in (logging.Logger, logging.RootLogger) and _is_unaltered(logger)
    return is_plain and all(map(_is_quiet_handler, logger.handlers))


def _is_quiet_handler(handler: Any) -> bool:
    logging, kind = sys.modules["logging"], type(handler)
    if kind is logging.FileHandler:  # to read the file back is a gap of its own
        return handler.stream is not None and not handler.filters and _is_plain_format(handler)
    if kind in (logging.StreamHandler, logging._StderrHandler):
        return is_real(handler.stream) and _is_unaltered(handler) and _is_plain_format(handler)
    return kind is logging.NullHandler


def _is_plain_format(handler: Any) -> bool:
    return handler.formatter is None or type(handler.formatter) is sys.modules["logging"].Formatter


def _loggers() -> list[Any]:
    logging: Any = sys.modules.get("logging")
    if not hasattr(logging, "root"):
        return []
    named = logging.root.manager.loggerDict.values()
    return [logging.root, *(each for each in named if isinstance(each, logging.Logger))]


def _state() -> object:
    loggers = _loggers()
    heard = [each.name for each in loggers if not _has_quiet_handlers(each)]
    standard = not loggers or _is_standard_logging()
    configured = bool(loggers and loggers[0].handlers)
    streams = is_real(sys.stdout), is_real(sys.stderr), is_redirected(), *map(is_real, _REAL)
    return streams, standard, configured, *sorted(heard)


def start() -> list[object]:
    """Notes the state after import. Returns what native code can reach without being given it."""
    global _at_start
    _at_start = _state()
    return [sys.stdout, sys.stderr, *_loggers()]


def state() -> int:
    """A number for all that the functions above depend on: 0 while it is as it was after import."""
    now = _state()
    return 0 if now == _at_start else hash(now) & (1 << 62) - 1
