"""The objects that a region works on: those that it makes, and those that a run has made before."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from itertools import count

from merger.c.memory.objects import Object, Objects, storage_of
from merger.c.models.stdio.sources import STREAMS
from merger.c.step import Unmodelled
from merger.c.values import NO_OBJECT, ZERO, Value, word
from merger.debugger.c.protocol import NULL_PAGE, Status
from merger.debugger.c.records import Listed, Listing, Pointer, snapshot_of
from merger.engine.joining.region import Region
from merger.engine.joining.trace import Joined
from merger.frontend.c import ir
from merger.frontend.c.analysis.plan import Plan, Site
from merger.terms.term import FALSE, TRUE, Term, leaves

_FIRST_NAME = max(STREAMS.values()) + 1


class Made:
    """For a region that begins with the program. Each step that allocates gives a new object."""

    def __init__(self, objects: Objects, plan: Plan, region: Region) -> None:
        self.objects, self._plan, self._region = objects, plan, region
        self._names = count(_FIRST_NAME)
        self._made: dict[int, Pointer] = {}
        self.locals: list[Pointer] = []
        """Of the functions that have not returned."""

    def new(self, site: Site) -> Pointer:
        name = next(self._names)
        seen = self._made[name] = Pointer(name, 0, 0, site.number << 8 | Status.ALIVE)
        item = self.objects.of(seen)
        self._region.born.add(item.size)
        self.locals += [seen] * (item.storage.area == "stack")
        return seen

    def named(self, name: int) -> Pointer:
        storages = self._plan.aliases.storages
        if name < len(storages) and isinstance(origin := storages[name].origin, ir.Global):
            return Pointer(name, 0, origin.size, Status.ALIVE)
        return self._made.get(name) or Pointer(name, 0, 0, Status.NO_OBJECT)

    def stream(self, name: str) -> Value:
        return Value(ZERO, word(STREAMS[name]))

    def loaded(self, pointer: Value) -> Value:
        return pointer

    @property
    def stack(self) -> int:
        """What `ir.Reserve` has counted before the region."""
        return 0


class Found(Made):
    """For a region on a path. An object that the search tracks keeps its cells. Any other is the
    same on all paths, and the region gets a copy of what a run has in it."""

    def __init__(
        self,
        objects: Objects,
        searched: Plan,
        plan: Plan,
        trace: Joined,
        listing: Callable[[], Listing | None],
    ) -> None:
        super().__init__(objects.view(self._object), plan, trace.region)
        self._tracked, self._searched, self._trace, self._list = objects, searched, trace, listing

    @cached_property
    def _listing(self) -> Listing:
        if (listing := self._list()) is None:
            raise Unmodelled("the program holds too much memory to copy")
        return listing

    @cached_property
    def _listed(self) -> dict[int, Listed]:
        return {item.pointer.name: item for item in self._listing.objects}

    @cached_property
    def _by_address(self) -> list[Listed]:
        return sorted(self._listing.objects, key=lambda item: item.address)

    def new(self, site: Site) -> Pointer:
        if self._plan.aliases.storage_of[site.step].area == "heap":
            raise Unmodelled("a block is allocated")
        return super().new(site)

    def named(self, name: int) -> Pointer:
        """A run's own objects have the top bit set."""
        if name >> 63 and name in self._listed:
            return self._listed[name].pointer
        return super().named(name)

    def stream(self, name: str) -> Value:
        if name == "stdin":
            return super().stream(name)
        return Value(word(getattr(self._listing, name)))

    def loaded(self, pointer: Value) -> Value:
        """A copy holds addresses. The taint pass sees to it that they are read only as pointers,
        and at places that input does not choose."""
        address, listed = pointer.term.low, self._by_address
        if pointer.tag is not NO_OBJECT or not pointer.term.is_constant or address < NULL_PAGE:
            return pointer
        item = listed[bisect_right(listed, address, key=lambda item: item.address) - 1]
        if 0 <= address - item.address <= item.pointer.size:
            return Value(word(address - item.address), word(item.pointer.name))
        if address not in (self._listing.stdout, self._listing.stderr):
            raise Unmodelled("a pointer from before the region is in no live object")
        return pointer

    @property
    def stack(self) -> int:
        return self._listing.stack

    def _object(self, seen: Pointer, fresh: Object) -> Object:
        plan, storage = self._searched, storage_of(seen, self._searched)
        if seen.name in self._made:
            return fresh
        if storage.bit & plan.tracked:
            return self._tracked.of(seen)
        if storage.bit & (plan.taint.sizes | plan.taint.lives):
            raise Unmodelled("input decides the size or the life of an object that is not watched")
        if storage.area != "global" or not storage.bit & plan.never_written:
            words = self._listed[seen.name].words
            if (seen.size and not words) or (plan.remembers and fresh.image.tagged):
                raise Unmodelled("an object cannot be copied")
            data, masks = snapshot_of(words, seen.size)
            unset, masks = (None, b"") if fresh.image.unset is None else (0, masks)
            fresh.image = replace(
                fresh.image, data=data, tags={}, unset=unset, masks=masks, is_partial=False
            )
        fresh.size.initial = word(seen.size)
        fresh.large.initial = TRUE if fresh.is_large(self._trace, seen.size) else FALSE
        self._region.own.add(fresh.size)
        return fresh

    def check_none_escapes(self, results: list[Term], is_alive: Callable[[Object], bool]) -> None:
        """The run has other names for the objects that the region has made."""
        plan = self._searched
        described = plan.tracked | plan.taint.sizes | plan.taint.lives
        items = map(self.objects.of, self.locals)
        numbers = (it.low for term in results if self._made for it in leaves(term, "constant"))
        if any(it.storage.bit & described and is_alive(it) for it in items) or any(
            map(self._made.__contains__, numbers)
        ):
            raise Unmodelled("an object that the region makes outlives it")
