import sys

from tests.merger.random_programs.runner import main
from tests.merger.random_python import python_case

if __name__ == "__main__":
    sys.exit(main(__package__, python_case))
