"""The connection to a Dask scheduler, for a batch or for the executors of one check."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from merger.checking.versions import versions
from merger.frontend.source import InputError

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60


@contextmanager
def connect(address: str) -> Iterator[Any]:
    """Gives a client whose scheduler has a worker. All workers have this release of merger."""
    try:
        import distributed
    except ImportError:
        raise InputError(
            "--scheduler needs Dask; install merger's extra, as in: pip install '.[cluster]'"
        ) from None
    dask: Any = distributed
    for name in "distributed", "distributed.client":  # we tell of each failure once
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"):
            client = dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except OSError:
        raise InputError(f"no Dask scheduler answers at {address}") from None
    except (ValueError, RuntimeError, TypeError) as error:
        raise InputError(f"--scheduler takes an address like tcp://host:8786: {error}") from None
    try:
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError:
            raise InputError(f"the scheduler at {address} has no worker") from None
        worker_versions(client)
        yield client
    finally:
        with suppress(OSError):
            client.close(timeout=_CONNECT_SECONDS)


def worker_versions(client: Any) -> dict[str, str]:
    """Those that every worker has. Pickles need the same merger and Python on both sides."""
    ours, common = versions(), None
    for worker, theirs in client.run(versions, on_error="return").items():
        if not isinstance(theirs, dict):
            raise InputError(f"the worker {worker} cannot load merger: {theirs!r}")
        for tool in "merger", "python":
            if theirs[tool].split(".")[:2] != ours[tool].split(".")[:2]:
                raise InputError(
                    f"the worker {worker} has {tool} {theirs[tool]}, and this is {ours[tool]}"
                )
        refuse_other_versions(worker, theirs, common := common or theirs)
    if common is None:
        raise InputError("the scheduler's workers have all left")
    return common


def refuse_other_versions(worker: str, theirs: dict[str, str], common: dict[str, str]) -> None:
    for tool, version in common.items():
        if theirs.get(tool) != version:
            raise InputError(
                f"the workers differ in {tool}: {worker} has {theirs.get(tool)}, "
                f"and another has {version}"
            )
