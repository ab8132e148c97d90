"""Types that only Hypothesis can make. Each line that fails says how."""

import ipaddress

from hypothesis import strategies as st


class Handle:
    def __init__(self, source: "Unknowable") -> None:  # noqa: F821
        self.size = len(source)


st.register_type_strategy(Handle, st.builds(Handle, st.text("x", max_size=3)))


def registered(handles: tuple[Handle]) -> int:
    return sum(1 // (handle.size - 2) for handle in handles)  # ZeroDivisionError


def of_the_library(view: memoryview, network: ipaddress.IPv4Network) -> int:
    return 1 // network.prefixlen  # ZeroDivisionError
