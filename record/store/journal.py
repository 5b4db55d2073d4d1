"""A folder of journal files, which git can merge. Each holds the changes of one command."""

import os
import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from itertools import count as numbers
from pathlib import Path

from sqlalchemy import Connection

from record.errors import RecordError
from record.rules import redaction
from record.rules.change import Change, Row
from record.rules.subjects import FOLLOWED, FORGOTTEN
from record.store import forgetting, history, journal_format, texts
from record.store.journal_format import Decoder
from record.support import local_state
from record.support.files import write_whole
from record.worker.fingerprint import is_settled, signature

PART_BYTES = 32 << 20
"""Git hosts refuse very large files, so a long one continues in further parts."""

_NAME = re.compile(r"([0-9a-f]{64})\.jsonl")
_PLACEHOLDER = ".gitkeep"
_QUICK_TO_LIST = 200


def fingerprint_of(names: Iterable[str], start: str = "0") -> str:
    """Sums up a set of file names, such that more can be added to the sum `start`."""
    total = int(start, 16)
    for name in names:
        total ^= int(name, 16)
    return f"{total:x}"


class Journal:
    def __init__(self, root: Path, folder: Path | str = "journal") -> None:
        self.root = root
        self.folder = root / folder

    def names(self) -> set[str]:
        if not self.folder.is_dir():
            return set()
        return {match[1] for file in os.listdir(self.folder) if (match := _NAME.fullmatch(file))}

    def start(self) -> None:
        """Make the folder, with a file in it so that git holds it while the record is empty."""
        self.folder.mkdir(exist_ok=True)
        if not self.exists():
            write_whole(self.folder / _PLACEHOLDER, [])

    def exists(self) -> bool:
        return (self.folder / _PLACEHOLDER).exists() or bool(self.names())

    def fingerprint(self, cache: Path) -> str:
        """The `fingerprint_of` its names. A long folder is listed only when it has changed."""
        began, now = time.time_ns(), signature(str(self.folder))
        if known := local_state.read(cache).get(now):
            return str(known)
        names = self.names()
        found = fingerprint_of(names)
        if len(names) > _QUICK_TO_LIST and is_settled(now, began):
            with suppress(OSError):
                cache.parent.mkdir(exist_ok=True)
                local_state.write(cache, {now: found})
        return found

    def label(self, name: str) -> str:
        """A file's path for messages."""
        return os.path.relpath(self._part(name, 1), self.root)

    def parts(self, name: str) -> Iterator[Path]:
        for number in numbers(1):
            path = self._part(name, number)
            if number > 1 and not path.exists():
                return
            yield path

    def write(self, db: Connection, changes: Sequence[tuple[str, Change]]) -> str:
        """Put these changes, with their texts from the store, in one file. Returns its name."""
        name = journal_format.file_name([name for name, _ in changes])
        brought = texts.stored(db, {text for _, change in changes for text in change.texts})
        self._write_lines(name, journal_format.encode(changes, brought))
        return name

    def remove(self, name: str) -> None:
        for path in list(self.parts(name)):
            path.unlink(missing_ok=True)

    def move(self, name: str, other: "Journal") -> None:
        other.folder.mkdir(parents=True, exist_ok=True)
        for path in reversed(list(self.parts(name))):
            write_whole(other.folder / path.name, [path.read_bytes()], durable=True)
        self.remove(name)

    def read(self, name: str, take: Callable[[texts.Stored], None] = lambda text: None) -> Decoder:
        """Check a file and return its changes. Each of its texts is passed to `take`."""
        decoder = Decoder(name)
        try:
            for text in decoder.texts(self._lines(name)):
                take(text)
        except (ValueError, OSError) as error:
            raise self.damaged(name, str(error)) from None
        return decoder

    def scrub(self, db: Connection, names: Iterable[str]) -> list[str]:
        """Rewrite those of these files that still hold something forgotten. Returns their paths."""
        forgotten, orders = history.values(db, FORGOTTEN), forgetting.orders(db)
        rewritten = []
        for name in sorted(names):
            held: list[texts.Stored] = []
            changes = list(self.read(name, held.append).changes.items())
            kept_changes = [
                (each, redaction.without(change, orders[each].texts) if each in orders else change)
                for each, change in changes
            ]
            kept_texts = [
                text._replace(absent=texts.FORGOTTEN, content=None)
                if text.hash in forgotten and text.content is not None
                else text
                for text in held
            ]
            if (kept_changes, kept_texts) != (changes, held):
                self._write_lines(name, journal_format.encode(kept_changes, kept_texts))
                rewritten.append(self.label(name))
        return rewritten

    def copy_to(self, db: Connection, folder: Path) -> None:
        """Write the whole history as a journal elsewhere, where no folder is followed any more."""
        copy = Journal(self.root, folder)
        for named in history.load(db):
            copy.write(db, [named])
        followed = history.live_facts(db, [FOLLOWED])[FOLLOWED]
        rows = [
            Row(FOLLOWED, place, "null", " ".join(fact.change for fact in live))
            for place, live in followed.items()
        ]
        if rows:
            heads = history.current_heads(db)
            tick, when = max(heads.values()) + 1, history.headers(db, 1)[0].time
            last = Change(list(heads), tick, "record", when, "stop following in a copy", {}, rows)
            copy.write(db, [(last.hash(), last)])

    def damaged(self, name: str, cause: str) -> RecordError:
        return RecordError(
            f"{self.label(name)} cannot be used: {cause}. Restore it from git; if this clone has"
            " already read it, delete it and run `record sync --keep`.",
            code="journal-damaged",
            path=self.label(name),
        )

    def _part(self, name: str, number: int) -> Path:
        return self.folder / (f"{name}.jsonl" if number == 1 else f"{name}.{number}.jsonl")

    def _lines(self, name: str) -> Iterator[bytes]:
        for path in self.parts(name):
            if not path.is_file():
                raise ValueError("it is not a regular file")
            with path.open("rb") as file:
                yield from file

    def _write_lines(self, name: str, lines: Iterator[bytes]) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        first, last = list(_one_part(lines)), 1
        for line in lines:
            last += 1
            write_whole(self._part(name, last), _one_part(chain([line], lines)), durable=True)
        # The first part goes last, since its presence says that the file is all there.
        write_whole(self._part(name, 1), first, durable=True)
        for surplus in list(self.parts(name))[last:]:
            surplus.unlink()


def _one_part(lines: Iterator[bytes]) -> Iterator[bytes]:
    size = 0
    for line in lines:
        yield line
        size += len(line)
        if size >= PART_BYTES:
            return
