"""Find the files to import."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from record.errors import NotFound
from record.project import Project
from record.store import followed
from record.support import git
from record.support.files import Place


class Source(NamedTuple):
    name: str
    """The path as the record stores it."""
    path: str
    place: str
    """The file or folder that the user named."""
    kind: str | None


@dataclass
class Skipped:
    path: str
    why: str


def stored_name(project: Project, given: Place) -> str:
    """Relative to the project if it lies in the same work tree, so that every clone agrees."""
    path = os.path.abspath(given)
    path = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
    tree = git.work_tree(project.root) or project.root
    return os.path.relpath(path, project.root) if f"{path}/".startswith(f"{tree}/") else path


def gather(
    project: Project,
    places: Iterable[tuple[Place, str | None]],
    on_error: Callable[[OSError], None] | None = None,
) -> tuple[list[Source], list[Skipped]]:
    """The files at these places, each with the kind that its bare numbers mean."""
    found: dict[str, Source] = {}
    skipped = []
    for place, kind in places:
        name = stored_name(project, place)
        path = os.path.normpath(project.root / name)
        if os.path.isfile(path):
            found[name] = Source(name, path, path, kind)
        elif not os.path.isdir(path):
            raise NotFound(f"There is no file or folder {place}.", path=str(place))
        for folder, file in walk(path, on_error):
            inner = f"{name}{folder[len(path) :]}/{file}".removeprefix("./")
            if file.startswith("_") or not file.lower().endswith(followed.SUFFIXES):
                why = "its name starts with _" if file.startswith("_") else "it is not Markdown"
                if file.lower().endswith(".bib"):
                    why = "it is BibTeX; name it to import it"
                if os.path.isdir(f"{folder}/{file}"):
                    why = "it is a link to a folder; name it to import it"
                skipped.append(Skipped(inner, why))
            elif inner not in found:
                found[inner] = Source(inner, f"{folder}/{file}", path, kind)
    return list(found.values()), skipped


def walk(top: str, on_error: Callable[[OSError], None] | None = None) -> Iterator[tuple[str, str]]:
    """(folder, name) of each file below `top`, in order, leaving out hidden and installed ones.

    A link to a folder counts as a file, since following it could lead anywhere.
    """

    def refuse(error: OSError) -> None:
        if isinstance(error, NotADirectoryError):
            return
        if on_error is None:
            raise error
        on_error(error)

    for folder, folders, files in os.walk(top, onerror=refuse):
        unwanted = followed.UNWANTED_FOLDERS
        folders[:] = sorted(f for f in folders if not f.startswith(".") and f not in unwanted)
        files += [name for name in folders if os.path.islink(os.path.join(folder, name))]
        yield from ((folder, file) for file in sorted(files) if not file.startswith("."))
