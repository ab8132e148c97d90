"""Every kind of decision, behind a value that the solver cannot see."""

import zlib


def everything(given: int) -> list:
    n = zlib.decompress(zlib.compress(bytes([given % 256])))[0]
    found = [n > 5 and n < 9, n == 1 or n == 2 or n == 3, 10 < n < 20 <= n + 5]
    if not (n % 2 and n % 3) or 30 < n < 40:
        found.append("a" if n > 100 else "b")
    for item in range(n % 3):
        while item < n % 2:
            item += 1
    found += [a for a in range(n % 3) for b in (n % 2 and "xy") or "" if b == "x"]
    found.append(any(a > 1 for a in range(n % 4)))
    match n:
        case 7:
            found.append(lambda: n)
    try:
        assert n != 50
    except AssertionError:
        found.clear()
    return [each for each in found if not callable(each)]
