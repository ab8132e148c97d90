# follow: tomllib
import tomllib


def target(text: str) -> object:
    return tomllib.loads(text)
