"""Atheris's `FuzzedDataProvider`. It reads its bytes as the real one does, so that an input means
the same with and without Atheris."""

from __future__ import annotations

from typing import Any

_LARGEST, _SMALLEST, _TINY = 1.7976931348623157e308, 2.2250738585072014e-308, 5e-324
_INFINITY, _NAN = float("inf"), float("nan")
_SPECIAL = (
    *(0.0, -0.0, _INFINITY, -_INFINITY, _NAN, _TINY, -_TINY),
    *(_SMALLEST, -_SMALLEST, _LARGEST, -_LARGEST),
)
ALL_REMAINING = (1 << 64) - 1


def _little_endian(data: bytes) -> int:
    number, weight = 0, 1
    for byte in data:
        number, weight = number + byte * weight, weight * 256
    return number


def _size(count: Any) -> int:
    if not isinstance(count, int) or not 0 <= count <= ALL_REMAINING:
        raise TypeError("incompatible function arguments")
    return count


class FuzzedDataProvider:
    """Most values come from the front of the data, and numbers in a range from its end."""

    def __init__(self, data: bytes) -> None:
        self._data = data

    def remaining_bytes(self) -> int:
        return len(self._data)

    def buffer(self) -> bytes:
        return self._data

    def ConsumeBytes(self, count: int) -> bytes:
        return self._take(_size(count))

    def _take(self, count: int) -> bytes:
        data = self._data
        if count >= len(data):
            self._data = b""
            return data
        self._data = data[count:]
        return data[:count]

    def ConsumeBool(self) -> bool:
        return _little_endian(self._take(1)) % 2 == 1

    def ConsumeUInt(self, size: int) -> int:
        return _little_endian(self.ConsumeBytes(size))

    def ConsumeInt(self, size: int) -> int:
        data = self.ConsumeBytes(size)
        return _little_endian(data) - (data[-1] // 128 << 8 * len(data)) if data else 0

    def ConsumeIntInRange(self, low: int, high: int) -> int:
        if low > high:
            raise RuntimeError("ConsumeIntInRange: min must be <= max")
        span = high - low
        if span > ALL_REMAINING:
            return low + self.ConsumeInt(span.bit_length() // 8) % (span + 1)
        number, reach = 0, 1
        while reach <= span and self._data:
            number, reach = number * 256 + self._data[-1], reach * 256
            self._data = self._data[:-1]
        return low + number % (span + 1)

    def PickValueInList(self, values: list[Any]) -> Any:
        if not isinstance(values, list):
            raise TypeError("incompatible function arguments")
        return values[self.ConsumeIntInRange(0, max(len(values) - 1, 0))]

    def ConsumeUnicode(self, count: int) -> str:
        return self._text(_size(count), True)

    def ConsumeString(self, count: int) -> str:
        return self._text(_size(count), True)

    def ConsumeUnicodeNoSurrogates(self, count: int) -> str:
        return self._text(_size(count), False)

    def _text(self, count: int, has_surrogates: bool) -> str:
        """Its first byte says how many the characters have each."""
        if count == 0 or not self._data:
            return ""
        form = self._take(1)[0]
        if form % 2 == 1:
            return "".join([chr(byte % 128) for byte in self._take(count)])
        width = 2 if form % 4 == 2 else 4
        data, characters = self._take(count * width % (ALL_REMAINING + 1)), []
        for at in range(0, len(data) - width + 1, width):
            code = _little_endian(data[at : at + width]) % 0x200000
            if code >= 0x100000:
                code = 0x100000 + code % 0x10000
            if not has_surrogates and 0xD800 <= code < 0xE000:
                code -= 0xD800
            characters.append(chr(code))
        return "".join(characters)

    def ConsumeProbability(self) -> float:
        return float(_little_endian(self._take(8))) / float(ALL_REMAINING)

    def ConsumeFloatInRange(self, low: float, high: float) -> float:
        low, high = float(low), float(high)
        if low > high:
            raise RuntimeError("ConsumeFloatInRange: min must be <= max")
        span = high - low
        if low < 0 < high and low + _LARGEST < high:
            span = high / 2 - low / 2
            low = low + span if self.ConsumeBool() else low
        return low + span * self.ConsumeProbability()

    def ConsumeRegularFloat(self) -> float:
        return self.ConsumeFloatInRange(-_LARGEST, _LARGEST)

    def ConsumeFloat(self) -> float:
        form = _little_endian(self._take(1))
        if form >= len(_SPECIAL):
            return self.ConsumeRegularFloat()
        self._take(9)
        return _SPECIAL[form]

    def ConsumeIntList(self, count: int, size: int) -> list[int]:
        return [self.ConsumeInt(size) for _ in range(_size(count))]

    def ConsumeIntListInRange(self, count: int, low: int, high: int) -> list[int]:
        return [self.ConsumeIntInRange(low, high) for _ in range(_size(count))]

    def ConsumeFloatList(self, count: int) -> list[float]:
        return [self.ConsumeFloat() for _ in range(_size(count))]

    def ConsumeRegularFloatList(self, count: int) -> list[float]:
        return [self.ConsumeRegularFloat() for _ in range(_size(count))]

    def ConsumeProbabilityList(self, count: int) -> list[float]:
        return [self.ConsumeProbability() for _ in range(_size(count))]

    def ConsumeFloatListInRange(self, count: int, low: float, high: float) -> list[float]:
        return [self.ConsumeFloatInRange(low, high) for _ in range(_size(count))]
