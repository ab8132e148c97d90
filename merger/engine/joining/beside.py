"""Runs a search with joining beside it. A search that ends early never loads the rest."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING

from merger.engine import tuning
from merger.engine.parts import Parts, Visits

if TYPE_CHECKING:
    from merger.engine.joining.settling import Joinable


def search_and_join(search: Parts, visits: Visits, make: Callable[[], Joinable | None]) -> None:
    join = search.settings.join
    with closing(visits):
        is_due = join == "always" or (
            join == "auto" and search.go_on_for(tuning.BEFORE_JOINING, visits)
        )
        if is_due and (target := make()):
            from merger.engine.joining.turns import Turns

            Turns(search, visits, target).run()
        for _ in () if search.is_settled else visits:
            pass
