"""The `record` command."""

import gc
import os
import sys


def main() -> None:
    # A command is short, and its objects form few cycles: collecting would only slow it down.
    gc.disable()
    from record.cli import app

    status = app.run(sys.argv[1:])
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            break
    if "distributed" in sys.modules or "coverage" in sys.modules:
        sys.exit(status)  # These have work to do on the way out.
    os._exit(status)  # Taking the interpreter apart would add a tenth to the command's time.
