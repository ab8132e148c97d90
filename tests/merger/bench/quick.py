"""The `merger` command for tests that never look at a batch's pictures, which take seconds."""

import sys

_CODE = """
import itertools, sys
from merger.cli.main import main
if sys.argv[1] in ("bench", "compare"):
    from merger.bench.results import reports
    files = reports._files
    reports._files = lambda *arguments: itertools.islice(files(*arguments), 2)
sys.exit(main())
"""
WITHOUT_PICTURES = sys.executable, "-c", _CODE
