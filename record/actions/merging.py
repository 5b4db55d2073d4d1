"""Merge changed files into the record, three ways.

Each import remembers a short hash of everything that the file stated. Only what the file has
changed since is applied, and it replaces only the value that the file used to state. Anything that
the record has gained meanwhile stays; where both changed, both values stay, as a conflict.
"""

import os
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from record.actions import linking, writing
from record.actions.project import Project
from record.actions.sources import Read
from record.formats import codes
from record.formats.stating import Stated, short, shorts, stated_by
from record.rules.registers import family, gist, shown
from record.store import graph, lookup
from record.store.draft import Draft

Base = Mapping[str, str | None]


class _LinkEdit(NamedTuple):
    source: str
    type: str
    target: str
    was: str | None
    caveat: str | None
    """None if the file no longer states the link."""
    own: bool
    """Stated by the source's file, and not as a converse."""


class Merger:
    def __init__(
        self, project: Project, draft: Draft, ids: Mapping[str, str], kinds: set[str]
    ) -> None:
        """`ids` has the id of each code of the files in this import."""
        self._project, self._draft, self._kinds = project, draft, kinds
        self._vocabulary = project.vocabulary
        self._ids = dict(ids)
        self._link_edits: list[_LinkEdit] = []
        self._wording = cache(lambda entry: writing.current_wording(draft, entry))
        self.conflicts: list[tuple[str, str]] = []
        self.unlinked: list[tuple[str, str]] = []
        """The premise fields that hold something other than codes, by file."""

    def merge(self, reads: list[Read], *, minor: bool) -> set[str]:
        """Empties `reads` as it goes. Returns the entries whose files state something new."""
        draft, changed = self._draft, set()
        draft.load([self._ids[read.document.code] for read in reads])
        plans = []
        for read in reads:
            stated = stated_by(read.document, self._vocabulary, self._kinds)
            plans.append((read, stated, self._base(self._ids[read.document.code], read, stated)))
        reads.clear()
        wanted = {code for read, *_ in plans for code in read.document.cited}
        for _, stated, base in plans:
            wanted.update(k.rpartition(" ")[2] for k in (*stated, *base) if k.startswith(_LINKS))
        self._ids = lookup.holders(draft.db, wanted - self._ids.keys()) | self._ids
        plans.reverse()
        while plans:
            read, stated, base = plans.pop()
            entry = self._ids[read.document.code]
            if self._merge_entry(entry, read, stated, base, minor):
                changed.add(entry)
        self._merge_links()
        return changed

    def _base(self, entry: str, read: Read, stated: Stated) -> Base:
        """What the file stated when the record last read it or wrote it."""
        draft, sheet = self._draft, self._draft.sheet(entry)
        if "born" not in sheet:
            return {}
        own = [fact for fact in sheet.get(f"origin {read.source.name}", ()) if fact.value]
        exported = read.exported
        if (
            exported
            and exported["entry"] == entry
            and not (own and own[-1].tick > exported["tick"])
        ):
            return dict(exported["stated"])
        if own:
            return dict(own[-1].value["stated"])
        for path, origin in family(sheet, "origin").items():
            if not os.path.exists(self._project.root / path):
                draft.set(entry, f"origin {path}", None)  # The file has moved.
                return dict(origin["stated"])
        # With no past to go by, a part that the file leaves unsaid contradicts nothing.
        unsaid = [key for key in ("title", "status") if not getattr(read.document, key)]
        return {key: short(stated[key]) for key in unsaid}

    def _merge_entry(self, entry: str, read: Read, stated: Stated, base: Base, minor: bool) -> bool:
        draft, document = self._draft, read.document
        is_new = "born" not in draft.sheet(entry)
        before = "" if is_new else writing.current_wording(draft, entry)
        if is_new or draft.value(entry, "code") in codes.former(stated.get("field formerly")):
            draft.set(entry, "code", document.code)
        now = shorts(stated)
        edited = [key for key in {**base, **now} if base.get(key) != now.get(key)]
        if "body" in edited:
            draft.keep(document.body)
        for note in document.notes:
            draft.keep(note.body.encode())
        for key in edited:
            if key.startswith("check "):
                continue
            if not key.startswith(_LINKS):
                self._three_way(entry, key, stated.get(key), base.get(key))
            if key.startswith("field ") and key in stated:
                meaning = self._vocabulary.field(key[6:], codes.kind_of(document.code))
                if meaning and self._vocabulary.link(meaning[0]).role != "informs":
                    self.unlinked.append((read.source.name, key[6:]))
        if is_new:
            draft.add(entry, "born", self._wording(entry))
        elif minor:
            writing.mark_minor(draft, entry, before)
        for key in edited:
            if key.startswith("check "):
                self._merge_check(entry, key, stated.get(key), base.get(key))
        self._plan_links(entry, stated, base)
        self._cite(entry, read, stated, is_new)
        draft.set(entry, f"origin {read.source.name}", {"digest": read.digest, "stated": now})
        return bool(edited)

    def _three_way(self, entry: str, key: str, value: Any, was: str | None) -> None:
        live = self._draft.sheet(entry).get(key)
        if live is None or key.startswith(("tag ", "note ")):
            self._draft.set(entry, key, value)
            return
        sides = [_decided(key, fact.value) for fact in live]
        now = _decided(key, value)
        if any(side != now for side in sides):
            replacing = [fact for fact, side in zip(live, sides, strict=True) if side in (was, now)]
            self._draft.set(entry, key, value, replacing)
            if len(replacing) < len(live):
                self.conflicts.append((entry, key))

    def _merge_check(self, entry: str, key: str, options: Any, was: str | None) -> None:
        earlier = shown(self._draft.sheet(entry).get(key))
        seen = earlier["seen"] if earlier else [self._wording(entry)]
        if options == {} and earlier and was is None:
            return  # Naming a check says nothing against the options that it was attached with.
        was = short({}) if was is None and earlier and not gist(key, earlier) else was
        self._three_way(entry, key, None if options is None else {**options, "seen": seen}, was)

    def _plan_links(self, entry: str, stated: Stated, base: Base) -> None:
        # By id, so that writing an entry's new number for its temporary code changes nothing.
        before, after = (self._links_in(entry, side) for side in (base, stated))
        for link in {**before, **after}:
            if before.get(link) != short(after.get(link)):
                self._link_edits.append(
                    _LinkEdit(*link[:3], before.get(link), after.get(link), link[3])
                )

    def _links_in(
        self, entry: str, stated: Mapping[str, Any]
    ) -> dict[tuple[str, str, str, bool], Any]:
        found: dict[tuple[str, str, str, bool], Any] = {}
        for key, value in stated.items():
            if key.startswith(_LINKS):
                link_type, _, code = key[5:].rpartition(" ")
                other, own = self._ids.get(code, code), key.startswith("link ")
                found[(entry, link_type, other, own) if own else (other, link_type, entry, own)] = (
                    value
                )
        return found

    def _merge_links(self) -> None:
        draft = self._draft
        homes = graph.homes(draft.db) if self._link_edits else {}
        draft.load({end for edit in self._link_edits for end in (edit.source, edit.target)})
        # Removals first, so that a link that moves from one file to the other stays.
        for edit in sorted(
            self._link_edits, key=lambda edit: (edit.caveat is not None, not edit.own)
        ):
            places = linking.stated(draft, self._vocabulary, *edit[:3], homes)
            if edit.caveat is None:
                for place in places:
                    if edit.own or (
                        draft.value(*place).get("file") and not self._source_states(edit)
                    ):
                        self._three_way(*place, None, edit.was)
            elif not places:
                place = (edit.source, f"link {edit.type} {edit.target}")
                earlier = shown(draft.sheet(edit.source).get(place[1]))
                seen = (
                    earlier["seen"]
                    if earlier
                    else [self._wording(edit.source), self._wording(edit.target)]
                )
                draft.set(*place, {"caveat": edit.caveat, "seen": seen, "file": True})
            elif edit.caveat or edit.was:
                for place in places:
                    value = {**draft.value(*place), "caveat": edit.caveat}
                    if shown(draft.sheet(place[0]).get(place[1])) is None:
                        # The other end's file has just made the link; both caveats are kept.
                        both = dict.fromkeys(
                            filter(None, [draft.value(*place)["caveat"], edit.caveat])
                        )
                        draft.set(*place, {**value, "caveat": "; ".join(both)})
                    else:
                        self._three_way(*place, value, edit.was or "")

    def _source_states(self, edit: _LinkEdit) -> bool:
        draft, sheet = self._draft, self._draft.sheet(edit.source)
        prefix = f"link {edit.type} "
        origins = (draft.value(edit.source, key) for key in sheet if key.startswith("origin "))
        named = [
            k[len(prefix) :] for o in origins if o for k in o["stated"] if k.startswith(prefix)
        ]
        ids = lookup.holders(draft.db, named) | self._ids
        return any(ids.get(code, code) == edit.target for code in named)

    def _cite(self, entry: str, read: Read, stated: Stated, is_new: bool) -> None:
        draft = self._draft
        notes = (f"note {key}" for key in family(draft.sheet(entry), "note"))
        if is_new or all(draft.value(entry, key) == stated.get(key) for key in (*_PROSE, *notes)):
            cited = [code for code in read.document.cited if codes.kind_of(code) in self._kinds]
            writing.set_cites(draft, entry, cited, self._ids)
        else:
            added = [key for key in stated if key.startswith("note ")]
            writing.refresh_cites(draft, self._vocabulary, entry, added)


_LINKS = ("link ", "back ")
_PROSE = ("title", "statement", "body")


def _decided(key: str, value: Any) -> str | None:
    return short(value["caveat"] if value and key.startswith("link ") else gist(key, value))
