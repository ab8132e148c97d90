"""A pseudo-terminal for a child process to write to."""

import os
import pty
import select

TIMEOUT = 120


class Terminal:
    def __enter__(self):
        self.reader, self.device = pty.openpty()
        self.seen = b""
        return self

    def __exit__(self, *_):
        self.hang_up()

    def hand_over(self):
        """Call once the child has `device`, so that its exit ends the stream."""
        os.close(self.device)

    def hang_up(self):
        if self.reader is not None:
            os.close(self.reader)
            self.reader = None

    def read(self, until=None):
        """All output so far, up to the end of the stream or the first sight of `until`."""
        while until is None or until not in self.seen:
            assert select.select([self.reader], [], [], TIMEOUT)[0], self.seen
            try:
                self.seen += os.read(self.reader, 65536)
            except OSError:  # how Linux ends the stream
                assert until is None, self.seen
                break
        return self.seen.decode()


def environment(**settings):
    """This process's environment, without what changes how merger prints."""
    dropped = ("NO_COLOR", "FORCE_COLOR", "MERGER_TRACEBACK", "COLUMNS", "PYTHONUNBUFFERED")
    kept = {name: value for name, value in os.environ.items() if name not in dropped}
    root = os.path.abspath(os.path.join(__file__, "../../../.."))
    return kept | {"TERM": "xterm", "PYTHONPATH": root} | settings
