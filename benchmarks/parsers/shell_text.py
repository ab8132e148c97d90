# follow: shlex
import shlex


class Reader:
    """In place of StringIO, which is native code."""

    def __init__(self, text: str) -> None:
        self._characters = iter(text)

    def read(self, count: int) -> str:
        return next(self._characters, "")

    def readline(self) -> None:
        while self.read(1) not in ("", "\n"):
            pass

    def close(self) -> None:
        pass


def target(text: str, posix: bool, punctuation: bool) -> object:
    return list(shlex.shlex(Reader(text), posix=posix, punctuation_chars=punctuation))
