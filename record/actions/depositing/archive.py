"""A deposit's zip file, and the list of hashes that it carries."""

import hashlib
import io
import os
import re
import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

from record.actions.output_files import refuse_committed_link
from record.errors import RecordError
from record.support.files import Place, draft_of

CHECKSUMS, METADATA, PROJECT = "SHA256SUMS", "ro-crate-metadata.json", "project"
_SIGNATURE = b"Written by record export"
_CHECKSUM = re.compile(r"([0-9a-f]{64})  (.+)")
_UNPORTABLE = re.compile(r"[\\\x00-\x1f\ud800-\udfff]")


class Member(NamedTuple):
    size: int
    sha256: str


class Archive:
    def __init__(self, file: zipfile.ZipFile) -> None:
        self._file = file
        self.members: dict[str, Member] = {}

    def add_text(self, name: str, text: str) -> None:
        self._add(name, io.BytesIO(text.encode(errors="replace")), 0o644)

    def add_file(self, name: str, path: Path) -> None:
        with path.open("rb") as source:
            self._add(name, source, 0o755 if os.access(path, os.X_OK) else 0o644)

    def add_folder(self, name: str, folder: Path) -> None:
        self._file.mkdir(name, 0o755)
        for path in sorted(folder.rglob("*")):
            if path.is_file() and not path.name.startswith("."):
                self.add_file(f"{name}/{path.relative_to(folder)}", path)

    def _add(self, name: str, source: IO[bytes], mode: int) -> None:
        info = zipfile.ZipInfo(name, time.localtime()[:6])
        info.compress_type, info.external_attr = zipfile.ZIP_DEFLATED, (0o100000 | mode) << 16
        info.file_size = source.seek(0, os.SEEK_END)  # By this, zipfile chooses its large format.
        source.seek(0)
        with self._file.open(info, "w") as target:
            self.members[name] = copy_and_hash(source, target)


@contextmanager
def writing(destination: Place) -> Iterator[Archive]:
    """The zip file appears whole or not at all, and replaces only an earlier deposit."""
    refuse_committed_link(destination)
    path = Path(os.path.realpath(destination))
    if path.exists() and not _may_be_replaced(path):
        raise RecordError(
            f"{destination} exists, and is not an earlier deposit. Remove it, or name another.",
            code="foreign-file",
            path=str(destination),
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = draft_of(path)
    try:
        with zipfile.ZipFile(draft, "x") as file:
            file.comment, archive = _SIGNATURE, Archive(file)
            yield archive
            lines = [f"{member.sha256}  {name}\n" for name, member in archive.members.items()]
            archive.add_text(CHECKSUMS, "".join(lines))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def can_hold(name: str) -> bool:
    """Whether a file with this path unpacks under the same one, and inside the folder."""
    return not _UNPORTABLE.search(name) and not {"", ".", ".."} & set(name.split("/"))


def checksums(folder: Path) -> dict[str, str]:
    """The hash that each file of an unpacked deposit should have."""
    listed = {}
    text = (folder / CHECKSUMS).read_text(encoding="utf-8-sig", errors="replace")
    for number, line in enumerate(text.split("\n"), 1):
        if (match := _CHECKSUM.fullmatch(line)) and can_hold(match[2]):
            listed[match[2]] = match[1]
        elif line.strip():
            raise RecordError(
                f"Line {number} of {folder / CHECKSUMS} does not give the hash of a file in the"
                " deposit. Unpack the deposit again.",
                code="bad-deposit",
                path=str(folder / CHECKSUMS),
                line=number,
            )
    return listed


def copy_and_hash(source: IO[bytes], target: IO[bytes] | None) -> Member:
    hasher, size = hashlib.sha256(), 0
    while chunk := source.read(1 << 20):
        hasher.update(chunk)
        size += len(chunk)
        if target:
            target.write(chunk)
    return Member(size, hasher.hexdigest())


def _may_be_replaced(path: Path) -> bool:
    if not path.is_file():
        return False
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as file:
        return file.comment == _SIGNATURE
    return not path.stat().st_size
