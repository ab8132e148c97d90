"""`python -m merger`."""

import sys

from merger.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
