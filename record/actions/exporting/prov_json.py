"""W3C PROV-JSON (https://www.w3.org/submissions/prov-json/)."""

import json
import tempfile
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import IO, Any
from urllib.parse import quote

NAMESPACE = "urn:claim-record:"
_PREFIXES = ("entry", "check", "run", "result", "file", "library", "author")
_BETWEEN = ", "
_encode = json.JSONEncoder(allow_nan=False).encode


@lru_cache(maxsize=4096)
def name(prefix: str, local: str) -> str:
    """A qualified name that is valid in PROV-N and in Turtle too, whatever `local` holds."""
    escaped = quote(local, safe="", errors="replace").replace(".", "%2E").replace("~", "%7E")
    return f"{prefix}:{'%2D' + escaped[1:] if escaped.startswith('-') else escaped}"


def typed(term: str) -> dict[str, object]:
    return {"prov:type": {"$": term, "type": "xsd:QName"}}


def own(**attributes: object) -> dict[str, object]:
    """Attributes in the record's namespace. PROV has no null, so an absent one is left out."""
    return {f"record:{key}": value for key, value in attributes.items() if value not in (None, "")}


class ProvDocument:
    """Its records wait in a temporary file for each kind, since every run adds several."""

    def __init__(self) -> None:
        self._sections: dict[str, IO[bytes]] = {}
        self._elements: set[str] = set()
        self._relations = 0

    def element(self, kind: str, id: str, term: str, label: str, more: dict[str, object]) -> str:
        """Add an entity, an activity or an agent, once, and return its id."""
        if id not in self._elements:
            self._elements.add(id)
            self._add(kind, id, {**typed(term), "prov:label": label, **more})
        return id

    def relate(self, kind: str, more: dict[str, Any] | None = None, **ends: str) -> None:
        self._relations += 1
        between = {f"prov:{role}": id for role, id in ends.items()}
        self._add(kind, f"_:r{self._relations}", between | (more or {}))

    def chunks(self) -> Iterator[bytes]:
        """The document's JSON text."""
        prefixes = {"record": NAMESPACE} | {each: f"{NAMESPACE}{each}:" for each in _PREFIXES}
        yield f'{{"prefix": {_encode(prefixes)}'.encode()
        for kind, section in self._sections.items():
            yield f', "{kind}": {{'.encode()
            section.seek(len(_BETWEEN))
            yield from iter(partial(section.read, 1 << 20), b"")
            yield b"}"
        yield b"}\n"

    def close(self) -> None:
        for section in self._sections.values():
            section.close()

    def _add(self, kind: str, id: str, record: dict[str, Any]) -> None:
        if kind not in self._sections:
            self._sections[kind] = tempfile.TemporaryFile()  # noqa: SIM115
        self._sections[kind].write(f"{_BETWEEN}{_encode(id)}: {_encode(record)}".encode())


def is_export(start: bytes) -> bool:
    return start.startswith(f'{{"prefix": {{"record": "{NAMESPACE}"'.encode())
