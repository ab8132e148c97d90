"""Settings for all the tests."""

import gc


def pytest_collection_finish():
    """What is imported by now lives on, and each full collection would go through it again."""
    gc.freeze()
