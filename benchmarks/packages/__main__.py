import sys

from benchmarks.packages.command import main

if __name__ == "__main__":
    sys.exit(main())
