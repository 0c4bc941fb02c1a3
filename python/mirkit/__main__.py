"""`python -m mirkit` is the `mirkit` command."""

import sys
from importlib import metadata

import _mirkit

if __name__ == "__main__":
    # mirkit starts itself again by its script, which need not be on PATH.
    files = metadata.files("mirkit") or []
    sys.exit(_mirkit.main(next(str(it.locate()) for it in files if it.stem == "mirkit")))
