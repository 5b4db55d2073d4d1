"""Tell the research's own files from installed software, and from the machine's noise."""

from __future__ import annotations

import os
import sys
from functools import lru_cache

from record.worker import libraries, quiet
from record.worker.fingerprint import account_home
from record.worker.job import Job

NOISE, LIBRARY, SOFTWARE, RESEARCH = "noise", "library", "software", "research"

_HOMES = {os.path.expanduser("~").rstrip("/"), account_home()}

# These change by themselves, and decide nothing that a check finds.
_NOISE = (
    *("/proc/", "/sys/", "/run/", "/var/run/", "/var/cache/", "/usr/share/fonts/", "/etc/fonts/"),
    *("/usr/local/share/fonts/", "/usr/share/fontconfig/", "/usr/share/locale/", "/etc/ssl/"),
    *("/usr/lib/locale/", "/usr/lib/ssl/", "/etc/ld.so.cache/", "/etc/passwd/", "/etc/group/"),
    *("/etc/resolv.conf/", "/etc/hosts/", "/etc/hostname/", "/etc/mtab/", "/etc/os-release/"),
    *(
        f"{home}/.cache/{name}/"
        for home in _HOMES
        for name in ("matplotlib", "fontconfig", "pip", "numba")
    ),
    *(
        f"{home}/{name}/"
        for home in _HOMES
        for name in (".pdbrc", ".inputrc", ".editrc", ".ipython", ".fonts", ".local/share/fonts")
    ),
    "{}/lib/python{}{}.zip/".format(sys.base_prefix, *sys.version_info),
)
_NOISE_WITHIN = ("/__pycache__", "/.pytest_cache", "/.hypothesis", "/glibc-hwcaps/", "/gconv/")

# A hidden file in the home folder that is not named here may be a secret, so it counts as data.
_IN_HOME = (
    *(".local/bin", ".local/lib", ".local/share/uv", ".local/share/pipx", ".pyenv", ".conda"),
    *(".julia", ".juliaup", ".cargo", ".rustup", ".nvm", ".npm", ".rbenv", ".sdkman", ".asdf"),
    *("R", ".R", ".Rprofile", ".cache/R/renv", ".config/matplotlib", ".matplotlib", ".config/git"),
    *(".gitconfig", ".config/dask", ".dask", ".octaverc", ".terminfo"),
)
_SOFTWARE = (
    *("/usr/", "/lib/", "/lib32/", "/lib64/", "/bin/", "/sbin/", "/etc/", "/nix/", "/gnu/"),
    *("/snap/", "/var/lib/texmf/", "/opt/homebrew/", "/System/", "/Library/", "/Applications/"),
    *(f"{home}/{name}/" for home in _HOMES for name in _IN_HOME),
)
_SOFTWARE_WITHIN = ("/node_modules/", "/renv/library/", "/site-packages/", "/dist-packages/")
# Not all of an environment: pip clones editable installs into its src/.
_INSTALLED = ("bin", "lib", "lib64", "libexec", "share", "etc", "include", "ssl", "pyvenv.cfg")
_PATH = {folder.rstrip("/") for folder in os.get_exec_path()}


class Places:
    def __init__(self, root: str, tree: str) -> None:
        self._root, self._tree = root, tree
        own = (root + "/.record/", root + "/record.db/", root + "/record.db-", tree + "/.git/")
        self._noise = (*_NOISE, *own)
        self._software: tuple[str, ...] = _SOFTWARE

    def of(self, path: str) -> str:
        """What sort of place an absolute path is."""
        closed = path + "/"
        if libraries.is_own_library(path):
            return LIBRARY
        if closed.startswith(self._noise) or any(part in path for part in _NOISE_WITHIN):
            return NOISE
        if closed.startswith("/dev/") and not closed.startswith("/dev/shm/"):
            return NOISE
        if any(part in closed for part in _SOFTWARE_WITHIN):
            return SOFTWARE
        if not is_within(path, self._tree) and (
            closed.startswith(self._software)
            or _is_on_path(path)
            or _is_shared_library(path)
            or _in_r_package(path)
        ):
            return SOFTWARE
        return SOFTWARE if self._in_environment(closed) else RESEARCH

    def add_program(self, path: str) -> None:
        """A program outside the project is software, and so is what was installed with it."""
        if is_within(path, self._tree):
            return
        self._software += (path + "/",)
        folder = os.path.dirname(os.path.realpath(path))
        prefix = os.path.dirname(folder)
        if folder.endswith("/bin") and prefix not in _HOMES and not is_within(self._root, prefix):
            self._software += tuple(f"{prefix}/{part}/" for part in _INSTALLED)

    def _in_environment(self, closed: str) -> bool:
        """Whether it was installed into a virtual or conda environment, wherever that lies."""
        for part in _INSTALLED:
            prefix, found, _ = closed.partition(f"/{part}/")
            # `python -m venv .` mixes an environment's folders with the project's.
            if found and prefix != self._root and is_environment(prefix):
                return True
        return False


def is_within(path: str, folder: str) -> bool:
    return (path + "/").startswith(folder.rstrip("/") + "/")


def _is_on_path(path: str) -> bool:
    """Whether it is a program on PATH, or a place where one was looked for."""
    if os.path.dirname(path) not in _PATH:
        return False
    return not quiet.exists(path) or bool(quiet.stat(path).st_mode & 0o111)


def _is_shared_library(path: str) -> bool:
    return path.endswith((".so", ".dylib")) or ".so." in os.path.basename(path)


@lru_cache(maxsize=1024)
def is_environment(folder: str) -> bool:
    return quiet.exists(folder + "/pyvenv.cfg") or quiet.exists(folder + "/conda-meta")


def _in_r_package(path: str) -> bool:
    folder = os.path.dirname(path)
    return _is_r_package(folder) or _is_r_package(os.path.dirname(folder))


@lru_cache(maxsize=1024)
def _is_r_package(folder: str) -> bool:
    return quiet.exists(folder + "/Meta/package.rds")


def is_off_limits(job: Job, spool: str, path: str) -> bool:
    """Whether a run in a scratch copy must not write there.

    None may touch the real project. One with a planted fault may leave nothing behind at all.
    """
    if not (path and job.mirror):
        return False
    real = os.path.realpath(path)
    if any(is_within(real, folder) for folder in (job.mirror, spool, "/dev", "/proc")):
        return False
    return "stop" in job.extra or is_within(real, job.tree[len(job.mirror) :])
