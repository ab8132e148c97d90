"""`functools.lru_cache` and `cache`, and `cmp_to_key`."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

from merger.debugger.python.prelude.common import StandIn, replaces
from merger.debugger.python.tracer.primitives import field, natively, shadow, shadows

_Wrapper: Any = type(functools.cache(len))
_call, _clear, _describe = _Wrapper.__call__, _Wrapper.cache_clear, _Wrapper.cache_info
_Info: Any = type(functools.cache(len).cache_info())


class _Cache:
    """Takes the place of a real one that is unused, since to fill that would fix the arguments."""

    def __init__(self, most: int | None, is_typed: bool) -> None:
        self.results: dict[Any, Any] = {}
        self.hits, self.misses, self.most, self.is_typed = 0, 0, most, is_typed


def _is_pure(wrapper: Any) -> bool:
    """Then nothing can tell whether its results were kept."""
    space = getattr(getattr(wrapper, "__wrapped__", None), "__globals__", {})
    return space.get("__name__") in ("urllib.parse", "ipaddress")


def _is_used(wrapper: Any) -> bool:
    return any(_describe(wrapper)[:2]) or not hasattr(wrapper, "cache_parameters")


def _most(wrapper: Any) -> Any:
    return _describe(wrapper).maxsize


def _is_typed(wrapper: Any) -> bool:
    return bool(wrapper.cache_parameters()["typed"])


def _key(given: tuple[Any, ...], named: dict[str, Any], is_typed: bool) -> Any:
    """One int or str is its own key, so that 1 and 1.0 are kept apart even if types are ignored."""
    if len(given) == 1 and not named and not is_typed and type(given[0]) in (int, str):
        return given[0]
    kinds = [type(each) for each in (*given, *named.values())] if is_typed else []
    return given, tuple(named.items()), tuple(kinds)


@replaces(_call)
def _cached_call(wrapper: Any, /, *given: Any, **named: Any) -> Any:
    if field(wrapper, "is pure", _is_pure):
        hash((given, *named.values()))
        return wrapper.__wrapped__(*given, **named)
    if field(wrapper, "is used", _is_used):
        return natively(_call, wrapper, *given, **named)
    if (cache := field(wrapper, "shadow", shadows.get)) is None:
        cache = _Cache(field(wrapper, "most", _most), field(wrapper, "is typed", _is_typed))
        shadow(wrapper, cache)
    results, key = cache.results, _key(given, named, cache.is_typed)
    if cache.most != 0 and key in results:
        cache.hits += 1
        if cache.most is not None:
            results[key] = results.pop(key)
        return results[key]
    cache.misses += 1
    result = wrapper.__wrapped__(*given, **named)
    if cache.most is None or (cache.most and key not in results):
        if len(results) == cache.most:
            del results[next(iter(results))]
        results[key] = result
    return result


@replaces(_clear)
def _forget(wrapper: Any, /) -> None:
    if (cache := field(wrapper, "shadow", shadows.get)) is None:
        natively(_clear, wrapper)
    else:
        cache.results.clear()
        cache.hits = cache.misses = 0


@replaces(_describe)
def _counts(wrapper: Any, /) -> Any:
    if (cache := field(wrapper, "shadow", shadows.get)) is None:
        return natively(_describe, wrapper)
    return _Info(cache.hits, cache.misses, cache.most, len(cache.results))


def _by_function(compare: Callable[[Any, Any], Any]) -> Any:
    def method(self: _Key, other: Any) -> Any:
        if type(other) is not _Key:
            raise TypeError("other argument must be K instance")
        return compare(self._function(self.obj, other.obj), 0)

    return method


class _Key(StandIn):
    def __init__(self, function: Any, obj: Any) -> None:
        self._function, self.obj = function, obj

    __eq__, __ne__ = _by_function(operator.eq), _by_function(operator.ne)
    __lt__, __le__ = _by_function(operator.lt), _by_function(operator.le)
    __gt__, __ge__ = _by_function(operator.gt), _by_function(operator.ge)


@replaces(functools.cmp_to_key)
def _as_key(mycmp: Any) -> Any:
    return lambda obj: _Key(mycmp, obj)
