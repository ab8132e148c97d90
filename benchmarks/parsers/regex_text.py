# follow: re._parser
from re import _parser


def target(text: str) -> object:
    return _parser.parse(text)
