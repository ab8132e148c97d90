"""What reaches the caller when z3's binding is interrupted, or is misused."""

import ctypes
import sys

import pytest

from merger.debugger.limits import Overtime
from merger.solver.backend import Backend
from merger.terms import operators as op
from merger.terms.term import constant, symbol

X = symbol("x", 32)
QUERY = [op.equal(op.mul(X, constant(3, 32)), constant(51, 32))]


class Terminated(KeyboardInterrupt):
    pass


def check_and_raise(backend, error):
    """Raises where a signal's handler could: in the code that converts an argument for z3."""

    def trace(frame, event, arg):
        if frame.f_code.co_name == "from_param" and frame.f_back.f_code.co_name == "Z3_mk_bvmul":
            raise error

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        backend.check(QUERY, 100_000, 60)
    finally:
        sys.settrace(before)


@pytest.mark.parametrize("error", [KeyboardInterrupt, Terminated, Overtime])
def test_an_interruption_keeps_its_class_and_leaves_the_backend_usable(error):
    backend = Backend()
    with pytest.raises(error):
        check_and_raise(backend, error)
    assert backend.check(QUERY, 100_000, 60) == {X: 17}


def test_an_error_is_not_taken_for_an_interruption():
    with pytest.raises(ctypes.ArgumentError):
        check_and_raise(Backend(), TypeError)
