"""The typed three-address form of a C program.

All of C's implicit behaviour is spelled out by the time a program gets here: conversions, layout,
short-circuit operators, initialisers, scopes, and the order of evaluation. What remains is

* variables, which hold one scalar each and have no address, and
* objects, which are bytes in memory: every global, static, string literal, aggregate, volatile
  and local whose address is taken.
"""

from merger.frontend.c.ir.data import *  # noqa: F403
from merger.frontend.c.ir.program import *  # noqa: F403
