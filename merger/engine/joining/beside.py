"""Runs a search with joining beside it. A search that ends early never loads the rest.

Joining first takes the whole program as one region. If that settles too little, a second search
joins the smaller regions that its paths come to. Whichever ends first ends the check.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing, suppress
from typing import TYPE_CHECKING

from merger.engine import tuning
from merger.engine.parts import Visits
from merger.engine.search import Search

if TYPE_CHECKING:
    from merger.engine.joining.whole import Joinable


def search_and_join(search: Search, visits: Visits, make: Callable[[], Joinable | None]) -> None:
    join = search.settings.join
    with closing(visits):
        is_due = join == "always" or (
            join == "auto" and search.go_on_for(tuning.BEFORE_JOINING, visits)
        )
        if is_due and (target := make()):
            _join(search, visits, target)
        for _ in () if search.is_settled else visits:
            pass


def _join(search: Search, visits: Visits, target: Joinable) -> None:
    from merger.engine.joining.turns import SearchEnded, Turns
    from merger.engine.joining.whole import join_whole

    turns = Turns(search, visits)
    with suppress(SearchEnded):
        join_whole(search, target, turns)
        if target.passages and not search.is_settled:
            from merger.engine.joining.second import search_through_regions

            search_through_regions(search, target.passages, turns)
