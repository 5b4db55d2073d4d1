"""Writing files whole, and not hashing unchanged ones twice."""

import json
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from record.checkside.fingerprint import ABSENT, fingerprint, signature


def write_whole(path: Path, chunks: Iterable[bytes], *, durable: bool = False) -> None:
    """The file appears complete or not at all; with `durable`, that outlasts a power cut."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with draft.open("wb") as file:
            file.writelines(chunks)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    if durable:
        folder = os.open(path.parent, os.O_RDONLY)
        with suppress(OSError):  # Some network file systems cannot.
            os.fsync(folder)
        os.close(folder)


class Digests:
    """Files' hashes, remembered for as long as their size, inode and change time stay the same."""

    def __init__(self, cache: Path) -> None:
        self._cache = cache
        self._learned = False
        try:
            self._known: dict[str, str] = dict(json.loads(cache.read_bytes()))
        except (OSError, ValueError, TypeError):
            self._known = {}

    def known(self, path: str) -> tuple[str | None, str]:
        """The hash if it is remembered, and the file's signature for `learn`."""
        now = signature(path)
        then, _, digest = self._known.get(path, "").rpartition(" ")
        return (digest if then == now else None), now

    def learn(self, path: str, before: str, digest: str) -> None:
        # A file written just now could be written again within one tick of its clock.
        changed = 0 if before == ABSENT else int(before.split()[2])
        grain = 0.05e9 if changed % 10**7 else 2.1e9
        if changed and changed + grain < time.time_ns() and signature(path) == before:
            self._known[path], self._learned = f"{before} {digest}", True

    def of(self, path: str) -> str:
        digest, before = self.known(path)
        if digest is None:
            digest = fingerprint("data", path)
            self.learn(path, before, digest)
        return digest

    def save(self) -> None:
        if self._learned:
            with suppress(OSError):  # It is only a cache.
                self._cache.parent.mkdir(exist_ok=True)
                write_whole(self._cache, [json.dumps(self._known).encode()])
