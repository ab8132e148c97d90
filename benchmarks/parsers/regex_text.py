# follow: re._parser
from re import _parser  # type: ignore[attr-defined, unused-ignore]


def target(text: str) -> object:
    return _parser.parse(text)
