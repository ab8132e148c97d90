from dataclasses import dataclass


@dataclass
class Box:
    width: int
    height: int

    def grow(self, by: int) -> None:
        self.width += by


def larger(a: int, b: int) -> int:
    return a if a > b else b


def area(box: Box) -> Box:
    return Box(box.width * 2, box.height)


def half(n: int) -> int:
    return n // 2


def first(items: list[int]) -> int:
    return items[0]


def smallest(items: list[int]) -> int:
    return sorted(items)[0] if items else 0


def evens(n: int):
    yield from range(0, n % 5, 2)


def bits(a: bool, b: bool, c: bool, n: int) -> int:
    return n + a + b + c
