import sys

from tests.merger.random_programs import c_case
from tests.merger.random_programs.runner import main

if __name__ == "__main__":
    sys.exit(main(__package__, c_case))
