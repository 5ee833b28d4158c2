"""`python -m workspace.demos NAME FOLDER` writes a demo's files."""

import sys
from pathlib import Path

from workspace.demos import save

save(sys.argv[1], Path(sys.argv[2]))
