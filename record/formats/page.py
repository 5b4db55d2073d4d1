"""Write an entry as Markdown that reads back as the same entry."""

from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from record.errors import BadText
from record.formats import document, front_matter, stating
from record.formats.sections import DatedNote
from record.rules.vocabulary import Vocabulary, spelled


class Page(NamedTuple):
    code: str
    header: Mapping[str, Any]
    """Title, statement, status, tags, no_check and checks."""
    fields: Mapping[str, Any]
    links: Sequence[tuple[str, str, str, str]]
    """(source, type, target, caveat) of its own links, and of those from missing entries."""
    body: str
    notes: Sequence[DatedNote]


def write(
    page: Page, vocabulary: Vocabulary, kinds: Container[str]
) -> tuple[bytes, stating.Stated]:
    """The file, and what it states.

    A body may hold a line that looks like a dated note, and a field may be named like a link. The
    file is read back, and whatever would be misread goes under the key `verbatim`.
    """
    links = {
        f"link {kind} {target}" if source == page.code else f"back {kind} {source}": caveat
        for source, kind, target, caveat in page.links
    }
    wanted = links | {f"field {name}": value for name, value in page.fields.items()}
    for plain_prose, plain_fields in ((True, True), (False, True), (True, False), (False, False)):
        content = _render(page, plain_prose, plain_fields).encode()
        with suppress(BadText):
            read = document.read(content, page.code, kinds)
            assert read
            stated = stating.stated_by(read, vocabulary, kinds)
            got = {k: v for k, v in stated.items() if k.startswith(("link ", "back ", "field "))}
            same = got == wanted and (read.body.decode(), read.notes) == (page.body, page.notes)
            if same or not (plain_prose or plain_fields):
                return content, stated
    return content, {}  # Past a limit of the importer's, which will say so.


def _render(page: Page, plain_prose: bool, plain_fields: bool) -> str:
    header = {key: value for key, value in page.header.items() if value}
    verbatim: dict[str, Any] = {}
    if plain_fields:
        linked: dict[str, list[Any]] = {}
        for source, kind, target, caveat in page.links:
            if source == page.code:
                item = {"code": target, "caveat": caveat} if caveat else target
                linked.setdefault(kind, []).append(item)
        taken = document.RESERVED
        header |= {k: v for k, v in {**page.fields, **linked}.items() if spelled(k) not in taken}
    else:
        verbatim["fields"] = dict(page.fields)
    names = ("source", "type", "target", "caveat")
    spelled_out = [link for link in page.links if link[0] != page.code or not plain_fields]
    verbatim["links"] = [dict(zip(names, link, strict=True)) for link in spelled_out]
    parts = [f"# {page.code}: {page.header['title']}"]
    if plain_prose:
        parts.append(page.body)
        for date, title, body in page.notes:
            parts += [f"## Note of {date}{title and ': '}{title}", body]
    else:
        verbatim |= {"body": page.body, "notes": [list(note) for note in page.notes]}
    if verbatim := {key: value for key, value in verbatim.items() if value}:
        header["verbatim"] = verbatim
    return front_matter.dump(header) + "\n" + "\n\n".join(filter(None, parts)) + "\n"
