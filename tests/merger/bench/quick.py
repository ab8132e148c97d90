"""The `merger` command for tests that never look at a batch's pictures, which take seconds."""

import sys

_CODE = """
import itertools, sys
from merger import cli
if sys.argv[1] in ("bench", "compare"):
    from merger.bench import reports
    files = reports._files
    reports._files = lambda *arguments: itertools.islice(files(*arguments), 2)
sys.exit(cli.main())
"""
WITHOUT_PICTURES = sys.executable, "-c", _CODE
