"""Makes executors do the work of a check that the selector would finish by itself."""

from contextlib import contextmanager
from unittest.mock import patch

from merger.checking.parallel.selector import Selector


@contextmanager
def at_once():
    """The selector makes one run, waits for all executors, and hands over."""

    def wait_for_all(selector):
        while len(selector._ledger.members) < selector._pool.options.jobs:
            selector._search.stopping.tick()
            selector._call()
            selector._listen(0.05)
        return False

    with patch.object(Selector, "_goes_on_alone", wait_for_all):
        yield
