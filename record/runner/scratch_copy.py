"""A temporary folder that holds some of a project's files.

It mirrors whole paths beneath that folder, so that `../data` leads where it should. A file that
was left out can be there as a stand-in, so that a check finds the same folders as it would at home,
and so that an attempt to read one leaves a trace.
"""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

_LONG_AGO = 946_684_800 * 10**9
"""The time of a file that has no original. Any write to it then shows as a newer time.

Its last read is set earlier still, since APFS notes a read only if the last one preceded a write.
"""
_MOST_LINKS = 40


@dataclass(frozen=True)
class Content:
    """A file with these bytes."""

    data: bytes


@dataclass(frozen=True)
class Copy:
    """A file with the bytes of a real one."""

    original: str


@dataclass(frozen=True)
class StandIn:
    """An empty file, for one that need only be seen to exist."""


@dataclass(frozen=True)
class Folder:
    """A folder, which may be empty. The folders above any other item need no item of their own."""


@dataclass(frozen=True)
class Link:
    """A symbolic link, which leads to the copy of this absolute path."""

    target: str


Item = Content | Copy | StandIn | Folder | Link
Layout = Mapping[str, Item]
"""What a copy holds, by the absolute path that each item has outside it. See `place`."""


def place(layout: Layout, path: str) -> str:
    """Where a path lies in a layout, once the layout's links on the way to it are followed."""
    path = os.path.normpath("/" + path.lstrip("/"))  # No stored path can climb out of the copy.
    for _ in range(_MOST_LINKS):
        for above in (*reversed(list(folders_above(path))), path):
            if isinstance(link := layout.get(above), Link):
                path = link.target + path[len(above) :]
                break
        else:
            break
    return path


def folders_above(path: str) -> Iterator[str]:
    """Nearest first, without the file system's root."""
    while path := path.rpartition("/")[0]:
        yield path


class ScratchCopy:
    """A temporary folder that holds a layout."""

    def __init__(self, parent: str | None = None) -> None:
        self.folder = os.path.realpath(tempfile.mkdtemp(prefix="record-scratch-", dir=parent))
        self._placed: dict[str, tuple[Item, tuple[int, ...]]] = {}

    def arrange(self, layout: Layout) -> None:
        """Hold just these items, whatever an earlier run has left or changed."""
        folders = {above for path in layout for above in folders_above(path)}
        folders |= {path for path, item in layout.items() if isinstance(item, Folder)}
        intact = set(self._sweep("", layout, folders))
        for path in sorted(folders - intact):
            os.mkdir(self.folder + path)
        for path in layout.keys() - intact - folders:
            self._put(path, layout[path])

    def stand_ins_read(self) -> list[str]:
        """Access times show these even when the reader was not watched."""
        return sorted(filter(self._was_read, self._placed))

    def sees_reads(self) -> bool:
        """Whether the file system keeps access times. This empties the copy."""
        self.arrange({"/probe": StandIn()})
        with open(self.folder + "/probe", "rb") as probe:
            probe.read()
        return self._was_read("/probe")

    def remove(self) -> None:
        _remove_folder(self.folder)

    def _was_read(self, path: str) -> bool:
        if isinstance(self._placed[path][0], StandIn):
            with suppress(OSError):
                status = os.stat(self.folder + path)
                return status.st_mtime_ns == _LONG_AGO and status.st_atime_ns > _LONG_AGO
        return False

    def _sweep(self, folder: str, layout: Layout, folders: set[str]) -> Iterator[str]:
        """Delete what is unwanted or altered, and yield the rest."""
        if not os.access(self.folder + folder, os.R_OK | os.W_OK | os.X_OK):
            os.chmod(self.folder + folder, 0o700)
        with os.scandir(self.folder + folder) as listing:
            entries = list(listing)
        for entry in entries:
            path = f"{folder}/{entry.name}"
            if not entry.is_dir(follow_symlinks=False):
                now = (layout.get(path), _state(entry.path))
                if (
                    path not in folders
                    and self._placed.get(path) == now
                    and not self._was_read(path)
                ):
                    yield path
                else:
                    os.unlink(entry.path)
            elif path in folders:
                yield path
                yield from self._sweep(path, layout, folders)
            else:
                _remove_folder(entry.path)

    def _put(self, path: str, item: Item) -> None:
        target = self.folder + path
        if isinstance(item, Link):
            os.symlink(self.folder + item.target, target)
        elif isinstance(item, Copy):
            original = os.stat(item.original)
            shutil.copyfile(item.original, target)
            os.chmod(target, stat.S_IMODE(original.st_mode) & 0o777 | 0o600)
            os.utime(target, ns=(original.st_atime_ns, original.st_mtime_ns))
        else:
            # Executable, since one script may start another as a program.
            with open(os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o700), "wb") as file:
                file.write(item.data if isinstance(item, Content) else b"")
            os.utime(target, ns=(0, _LONG_AGO))
        self._placed[path] = (item, _state(target))


def _state(path: str) -> tuple[int, ...]:
    status = os.lstat(path)
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def _remove_folder(folder: str) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if os.path.lexists(folder):  # A check has taken the permissions from some folder in it.
        os.chmod(folder, 0o700)
        for above, inside, _ in os.walk(folder):
            for path in (os.path.join(above, name) for name in inside):
                if not os.path.islink(path):
                    os.chmod(path, 0o700)
        shutil.rmtree(folder, ignore_errors=True)
