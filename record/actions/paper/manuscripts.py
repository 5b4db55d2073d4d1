"""Read manuscripts and code from disk, with every file that the manuscripts include."""

import os
import re
from bisect import bisect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePath
from types import ModuleType
from typing import NamedTuple

from record.actions.importing import scan
from record.actions.paper import syntaxes
from record.actions.paper.markup import Include, Markup
from record.errors import NotFound, RecordError
from record.support import discovery
from record.support.files import Place
from record.support.limits import MOST_FILE

MOST_REFERENCES = 20_000
"""Bound numbers, citation commands and included files, in one file of a manuscript."""

_LIKE_A_REFERENCE = re.compile(
    r"\\(?:recordvalue|cite|input|include)|!\[|#include|-\d{1,9}/[^}\n]{1,99}(?:-->|\*/)"
)
_NOT_UTF8 = re.compile("[\udc80-\udcff]")


@dataclass
class SourceFile:
    """A manuscript, or any other text that may cite the record."""

    path: str
    text: str
    """Exactly as it is saved, so that encoding it again gives the same bytes."""
    markup: Markup
    syntax: ModuleType | None
    home: str
    """The folder of the manuscript that it is a part of."""

    @cached_property
    def _line_ends(self) -> list[int]:
        return [match.start() for match in re.finditer(r"\n|\r(?!\n)", self.text)]

    def line(self, at: int) -> int:
        return bisect(self._line_ends, at - 1) + 1


class Included(NamedTuple):
    source: SourceFile
    line: int
    name: str
    path: str | None
    """None if it was not found."""


@dataclass
class Manuscripts:
    files: list[SourceFile] = field(default_factory=list)
    included: list[Included] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    """Binary and very large files, among those that were not named themselves."""


def load(root: Path, paths: Sequence[Place], is_made: Callable[[str], bool]) -> Manuscripts:
    """Read these files and folders. `is_made` knows the files that the project's scripts write."""
    loader = _Loader(root, is_made)
    for given in map(str, paths):
        if not os.path.exists(given):
            raise NotFound(f"There is no file or folder {given}.", path=given)
        if os.path.isdir(given):
            inside = [os.path.join(*place) for place in scan.walk(given)]
            # A chapter's paths are relative to the main file, which is seldom deeper.
            for path in sorted(inside, key=lambda path: path.count(os.sep)):
                loader.add(path)
        elif not loader.add(given):
            raise RecordError(
                f"{given} is not plain text, or is over {MOST_FILE >> 20} MB."
                " Name its source, saved as UTF-8.",
                code="not-text",
                path=given,
            )
    return loader.found


class _Loader:
    def __init__(self, root: Path, is_made: Callable[[str], bool]) -> None:
        self.found = Manuscripts()
        self._root, self._is_made = str(root), is_made
        self._readable: dict[str, bool] = {}
        self._macros: dict[str, str] = {}
        self._figure_folders: list[str] = []

    def add(self, main: str) -> bool:
        """Read a file and all that it includes, each once. Returns whether the file is text."""
        home = os.path.dirname(main)
        pending: list[tuple[str, ModuleType | None, str]] = [(main, None, home)]
        while pending:
            path, inherited, base = pending.pop()
            if (real := os.path.realpath(path)) in self._readable:
                continue
            file = _read(path, inherited, home)
            self._readable[real] = file is not None
            if file is None:
                self.found.unread.append(path)
            elif not _is_journal(path):
                self.found.files.append(file)
                pending += reversed(list(self._follow(file, base)))
        return self._readable[os.path.realpath(main)]

    def _follow(self, file: SourceFile, base: str) -> Iterator[tuple[str, ModuleType | None, str]]:
        self._macros |= file.markup.macros
        self._figure_folders += file.markup.figure_folders
        for include in sorted(file.markup.includes):
            places = self._candidates(file, include, base)
            path = next((p for p in places if os.path.isfile(p) or self._is_made(p)), None)
            self.found.included.append(Included(file, file.line(include.at), include.name, path))
            if path and include.is_source and os.path.isfile(path):
                yield path, file.syntax, os.path.dirname(path) if include.folder else base

    def _candidates(self, file: SourceFile, include: Include, base: str) -> Iterator[str]:
        """Where the file may be, in the order in which the typesetter would look."""
        name = self._expanded(os.path.join(include.folder, include.name))
        beside = os.path.dirname(file.path)
        is_typst = file.syntax is not None and ".typ" in file.syntax.SUFFIXES
        folders = [beside] if is_typst and not name.startswith("/") else [base, file.home, beside]
        if folders[1:]:
            # A chapter may be named without its main file, or be built from the project's root.
            above = (
                p for p in Path(os.path.abspath(beside)).parents if p.is_relative_to(self._root)
            )
            folders += map(os.path.relpath, above)
        within = ["", *map(self._expanded, self._figure_folders * (not include.is_source))]
        for folder in dict.fromkeys(folders):
            for suffix in include.suffixes:
                for part in dict.fromkeys(within):
                    yield os.path.normpath(os.path.join(folder, part, name + suffix))
                if name.startswith("/"):
                    yield os.path.normpath(os.path.join(folder, name[1:] + suffix))

    def _expanded(self, name: str) -> str:
        def plain(macro: re.Match[str]) -> str:
            return self._macros.get(macro[1], macro[0])

        return re.sub(r"(\\[A-Za-z]+)(?:\{\}| )?", plain, name).replace("\0", "")


def markup_of(text: str, syntax: ModuleType | None) -> Markup:
    """With its bindings in order."""
    markup: Markup = syntax.read(re.sub(r"\r(?!\n)", "\n", text)) if syntax else Markup("")
    markup.bindings.sort(key=lambda binding: binding.span)
    return markup


def _is_journal(path: str) -> bool:
    """The record's own history names every entry that ever fell, and relies on none."""
    return path.endswith(".jsonl") and "journal" in PurePath(path).parts


def _read(path: str, inherited: ModuleType | None, home: str) -> SourceFile | None:
    if not os.path.isfile(path) or os.path.getsize(path) > MOST_FILE:
        return None
    # Codes are ASCII, so they are found even in a file that is in a legacy encoding.
    text = Path(path).read_bytes().decode(errors="surrogateescape")
    if "\0" in text:
        return None
    suffix = PurePath(path).suffix.lower()
    known = (each for each in discovery.modules(syntaxes.__name__) if suffix in each.SUFFIXES)
    syntax = next(known, inherited)
    if syntax and len(_LIKE_A_REFERENCE.findall(text)) > MOST_REFERENCES:
        raise RecordError(
            f"{path} binds, cites or includes over {MOST_REFERENCES:,} things. Split it.",
            code="too-large",
            path=path,
        )
    markup = markup_of(text, syntax)
    file = SourceFile(path, text, markup, syntax, home)
    if markup.bindings and (bad := _NOT_UTF8.search(text)):
        raise RecordError(
            f"{path}:{file.line(bad.start())} is not UTF-8, so a minus or a ± in it could be"
            " misread. Save it as UTF-8.",
            code="not-text",
            path=path,
        )
    return file
