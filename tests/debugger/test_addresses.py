import subprocess
import sys
from pathlib import Path

from merger.debugger.addresses import fixed_addresses


def address_in_a_child():
    return subprocess.check_output([sys.executable, "-S", "-c", "print(id(None))"])


def test_children_have_the_same_addresses_where_the_system_allows_it():
    allowed = subprocess.run(["setarch", "-R", "true"], capture_output=True).returncode == 0
    before = Path("/proc/thread-self/personality").read_text()
    with fixed_addresses():
        first, second = address_in_a_child(), address_in_a_child()
    assert first == second or not allowed
    assert Path("/proc/thread-self/personality").read_text() == before
