"""rich's consoles, held to the same rules as the rest of the output."""

from __future__ import annotations

import os
import sys

from rich.console import Console

from merger.reports.terminal.streams import is_terminal

_PIPE_WIDTH = 400


def console_for(*, stderr: bool = False) -> Console:
    """By itself, rich keeps bold under NO_COLOR, and heeds FORCE_COLOR in a pipe."""
    terminal = is_terminal(sys.stderr if stderr else sys.stdout)
    return Console(
        stderr=stderr,
        force_terminal=terminal,
        color_system="auto" if terminal and not os.environ.get("NO_COLOR") else None,
        width=None if terminal else _PIPE_WIDTH,
        highlight=False,
    )
