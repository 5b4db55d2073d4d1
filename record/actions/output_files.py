"""Write generated files where the user asked, replacing only what an earlier run wrote."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

from record.errors import RecordError
from record.support import git
from record.support.files import Place, inside, write_whole


def refuse_committed_link(destination: Place) -> None:
    """A link that came with a repository must not lead what is written out of that repository."""
    path = Path(destination).absolute()
    for step in (path, *path.parents):
        if step.is_symlink():
            folder = step.parent.resolve()
            if (tree := git.work_tree(folder)) and git.is_tracked(folder, step.name):
                inside(tree, folder / step.name)


def refuse_foreign(file: Place, what: str, is_earlier: Callable[[bytes], object]) -> None:
    """Only a file that is empty, or that `is_earlier` knows by its start, may be written over."""
    refuse_committed_link(file)
    path = Path(file)
    start = b""
    if path.is_file():
        with path.open("rb") as present:
            start = present.read(300)
    if path.is_dir() or (start and not is_earlier(start)):
        raise RecordError(
            f"{file} exists, and is not an earlier {what}. Remove it, or name another file.",
            code="foreign-file",
            path=str(file),
        )


def replace_file(
    file: Place, chunks: Iterable[bytes], what: str, is_earlier: Callable[[bytes], bool]
) -> None:
    """Write a new file whole, or replace an earlier one of its sort."""
    path = Path(os.path.realpath(file))
    if path.exists() and not path.is_file():
        raise RecordError(
            f"{file} is not a regular file. Name a file for the {what}.",
            code="not-a-file",
            path=str(file),
        )
    refuse_foreign(file, what, is_earlier)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, chunks)
