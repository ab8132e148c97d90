"""Shows the user's files in a scratch folder. A write through a link is a write outside."""

import contextlib
import os

SCRATCH_PREFIX = "merger-"


def link_entries(source: str, folder: str) -> None:
    """Leaves out the names that `folder` has already, and scratch folders, which hold links."""
    with contextlib.suppress(OSError):
        for name in os.listdir(source):
            is_scratch = name.startswith(SCRATCH_PREFIX) and len(name) == len(SCRATCH_PREFIX) + 8
            if not is_scratch and not os.path.lexists(link := os.path.join(folder, name)):
                os.symlink(os.path.join(source, name), link)
