"""`python -m merger`."""

import sys

from merger.cli import main

if __name__ == "__main__":
    sys.exit(main())
