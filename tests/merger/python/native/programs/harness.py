"""A harness for Atheris."""

import sys

import atheris

with atheris.instrument_imports():
    import zlib  # noqa: F401


@atheris.instrument_func
def fuzz(data):
    provider = atheris.FuzzedDataProvider(data)
    if provider.ConsumeIntInRange(0, 999) != 700 or provider.ConsumeInt(2) != -2:
        return
    if provider.ConsumeUnicodeNoSurrogates(2) == "ok":
        raise KeyError  # KeyError


def main():
    atheris.Setup(sys.argv, fuzz)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
