"""How the files and libraries that checks depend on are right now."""

import json
import os
import sys
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from record.checkside import fingerprint, libraries
from record.jottings import Digests

_ASK = (
    "import json; from record.checkside.libraries import installed; print(json.dumps(installed()))"
)


def interpreter(root: Path, setting: str | None) -> str:
    """The Python that runs a project's checks."""
    if setting:
        path = os.path.expanduser(setting)
        return str(root / path) if "/" in path else path
    own = root / ".venv" / "bin" / "python"
    return str(own) if os.path.lexists(own) else sys.executable


def command(python: str, code: str) -> tuple[list[str], dict[str, str]]:
    """The arguments and environment that run `code` with `record` importable, in any Python."""
    boot = os.path.join(os.path.dirname(libraries.__file__), "boot")
    # The number of threads changes the last bits of a sum, and a replay must give the same ones.
    threads = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS")
    # With a window to open, `plt.show()` would wait for someone to close it.
    defaults = {**dict.fromkeys(threads, "1"), "MPLBACKEND": "Agg"}
    environment = {**defaults, **os.environ, "PYTHONHASHSEED": "0"}
    tools = os.path.dirname(python)
    if python != sys.executable and os.path.exists(f"{tools}/../pyvenv.cfg"):
        # A script that calls `python` means the project's, activated or not.
        environment["PATH"] = os.pathsep.join([tools, *os.get_exec_path()])
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, [boot, os.getenv("PYTHONPATH")]))
    for name in ("PYTHONOPTIMIZE", "PYTHONINSPECT", "RECORD_WATCH", "RECORD_NOTIFY"):
        environment.pop(name, None)
    unshadowed = "import sys; sys.path[:] = filter(None, sys.path); "
    return [python, "-c", unshadowed + code], environment


class Present:
    """Looks at each file once, so that one view sees one state of the project."""

    def __init__(self, root: Path, python: str) -> None:
        self._root, self._python = root, python
        self._prefix = f"{root}/"
        self._seen: dict[tuple[str, str], str] = {}

    def fingerprint(self, kind: str, name: str) -> str:
        value = self._seen.get((kind, name))
        if value is None:
            path = name if name.startswith("/") else self._prefix + name
            if kind == "data":
                value = self.digests.of(path)
            elif kind.startswith(fingerprint.CACHE):
                value = self.fingerprint("data", name)
                value = fingerprint.ABSENT if kind == fingerprint.CACHE + value else value
            else:
                value = fingerprint.fingerprint(kind, path)
            self._seen[kind, name] = value
        return value

    @cached_property
    def digests(self) -> Digests:
        return Digests(self._root / ".record" / "data.json")

    @cached_property
    def installed(self) -> Mapping[str, str]:
        """The versions that a check would get now; none if its interpreter does not start."""
        if self._python == sys.executable:
            return libraries.installed()
        import subprocess

        arguments, environment = command(self._python, _ASK)
        try:
            done = subprocess.run(arguments, env=environment, input=b"", capture_output=True)
            return dict(json.loads(done.stdout.splitlines()[-1]))
        except (OSError, ValueError, IndexError):
            return {}

    @cached_property
    def checkout(self) -> str:
        """A token for this copy of the project, which outlasts a change of host name."""
        path = self._root / ".record" / "checkout"
        return path.read_text() if path.exists() else ""

    def is_here(self, environment: Mapping[str, object]) -> bool:
        same = (
            environment["host"] == os.uname().nodename or environment["checkout"] == self.checkout
        )
        return same and not environment["cluster"]
