"""The native code of mirkit, and its command. A program imports `mirkit` instead.

This is a package of its own so that the command starts without importing the rest.
"""

import os
import signal
import sys

from . import native


def main(launcher: str | None = None) -> int:
    """Runs the `mirkit` command. `launcher` is its script, unless Python is running that."""
    # Python's handler would only take note of Ctrl-C, and wait for the command to return.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return native.command(os.path.abspath(launcher or sys.argv[0]), sys.argv[1:])
