import sys

from benchmarks.strategies.command import main

if __name__ == "__main__":
    sys.exit(main())
