"""Splits a bill among the guests who have not left."""


def target(cents: int, guests: int, left: int) -> int:
    if left > guests:
        return 0
    return cents // (guests - left)  # bug: ZeroDivisionError
