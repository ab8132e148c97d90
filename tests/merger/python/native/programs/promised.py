"""Contracts around code that the solver cannot follow."""

import marshal


def kept(n: int) -> int:
    """
    pre: n > 0
    post: _ >= 0
    """
    return 100 // marshal.loads(marshal.dumps(n))


def broken(n: int) -> int:
    """
    pre: n > 0
    post: _ > 0
    """
    return 0 if marshal.loads(marshal.dumps(n)) == 4321 else n
