"""Keep the files that must make way for a run, in .record/replaced, so that none is lost."""

import filecmp
import os
import shutil
import time
from collections.abc import Iterable, Mapping

from record.project import Project
from record.support.files import Place


class Replaced:
    """The files that one command has set aside, by their names in the project."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._kept: dict[str, str] = {}

    def new_folder(self) -> str:
        """A name that is not yet taken."""
        stem = self._project.local / "replaced" / time.strftime("%Y-%m-%d-%H%M%S")
        return next(name for n in range(1, 10**6) if not os.path.exists(name := f"{stem}-{n}"))

    def set_aside(self, files: Mapping[str, Place], *, copy: bool = False) -> str:
        """Move or copy files, each under a name, to a new folder. Returns that folder."""
        folder = self.new_folder()
        for name, path in files.items():
            self._kept[name] = folder + os.path.normpath("/" + name).replace("//", "/")
            transfer(path, self._kept[name], copy=copy)
        return os.path.relpath(folder, self._project.root)

    def made_otherwise(self, names: Iterable[str]) -> dict[str, str]:
        """Where each of these files is kept that was set aside, and has come back different."""
        now = {name: self._project.root / name for name in names if name in self._kept}
        return {
            name: self._kept[name]
            for name, path in now.items()
            if path.is_file() and not filecmp.cmp(path, self._kept[name], shallow=False)
        }

    def put_back(self, names: Iterable[str]) -> list[str]:
        """Restore those of these files that were set aside and not made again, and name them."""
        root = self._project.root
        missing = [name for name in set(names) if name in self._kept and not (root / name).exists()]
        for name in missing:
            transfer(self._kept.pop(name), os.path.realpath(root / name))
        return sorted(missing)


def transfer(source: Place, target: Place, *, copy: bool = False) -> None:
    os.makedirs(os.path.dirname(target), exist_ok=True)
    (shutil.copy2 if copy else shutil.move)(source, target)
