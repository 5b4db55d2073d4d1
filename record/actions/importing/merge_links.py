"""Merge the links that files state. Either end's file may state one, so all go together."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

from record.actions.drafting import last_seen
from record.actions.editing.link import Homes, stated
from record.actions.importing.three_way import ThreeWay, Was, edits
from record.markdown.to_facts import LINKS, joined, short
from record.rules import fact_keys
from record.rules.vocabulary import Vocabulary
from record.store import graph, lookup

FactAddress = tuple[str, str]
"""The subject and key of a fact."""


class _Link(NamedTuple):
    source: str
    type: str
    target: str
    own: bool
    """Stated by the source's file, and not as a converse."""


class _Edit(NamedTuple):
    link: _Link
    was: Was
    caveat: str | None
    """None if the file no longer states the link."""


class LinkMerger:
    def __init__(
        self,
        three_way: ThreeWay,
        vocabulary: Vocabulary,
        ids: Mapping[str, str],
        wording: Callable[[str, str], str],
    ) -> None:
        """`wording` gives the words of an entry that a new link with another is fitted to."""
        self._three_way, self._draft, self._vocabulary = three_way, three_way.draft, vocabulary
        self._ids, self._wording = ids, wording
        self._edits: list[_Edit] = []
        self._homes: Homes = {}
        self._renumbered: dict[str, list[str]] = defaultdict(list)
        self._seen: dict[tuple[str, str, str], list[str]] = {}
        """What the links that this import has retracted were fitted to."""

    def plan(
        self, entry: str, stated: Mapping[str, Any], pasts: Sequence[Mapping[str, str | None]]
    ) -> None:
        # By id, so that writing an entry's new number for its temporary code changes nothing.
        now = self._links_in(entry, stated)
        before = [self._links_in(entry, past) for past in pasts]
        for link, was in edits(before, {link: short(c) for link, c in now.items()}).items():
            self._edits.append(_Edit(link, was, now.get(link)))

    def apply(self) -> set[str]:
        """Returns the entries whose files changed a link."""
        if not self._edits:
            return set()
        db, changed = self._draft.db, set()
        self._homes = graph.homes(db)
        collided = lookup.once_collided(db)
        holders = lookup.holders(db, {code for pair in collided for code in pair})
        for code, other in collided:
            self._renumbered[holders[code]].append(holders[other])
        self._draft.load({end for edit in self._edits for end in edit.link[:3:2]})
        # Removals first, so that a link that moves from one file to the other stays.
        self._edits.sort(key=lambda edit: (edit.caveat is not None, not edit.link.own))
        for link, was, caveat in self._edits:
            link, places = self._find(link, was)
            if caveat is None:
                done = [self._retract(link, place, was) for place in places]
            elif places:
                done = [self._set_caveat(place, was, caveat) for place in places]
            else:
                done = [self._make(link, was, caveat)]
            if any(done):
                changed.add(link.source if link.own else link.target)
        self._edits.clear()
        return changed

    def _links_in(self, entry: str, stated: Mapping[str, Any]) -> dict[_Link, Any]:
        found = {}
        for key, value in stated.items():
            if key.startswith(LINKS):
                type, _, code = key[5:].rpartition(" ")
                other, own = self._ids.get(code, code), key.startswith(fact_keys.LINK)
                source, target = (entry, other) if own else (other, entry)
                found[_Link(source, type, target, own)] = value
        return found

    def _find(self, link: _Link, was: Was) -> tuple[_Link, list[FactAddress]]:
        """The facts of a link. A file may still name one end by a code that it lost to a rival."""
        meanings = [link]
        if self._renumbered and None not in was:
            for other in self._renumbered[link.target if link.own else link.source]:
                meanings.append(
                    link._replace(target=other) if link.own else link._replace(source=other)
                )
        for meant in meanings:
            if places := stated(self._draft, self._vocabulary, *meant[:3], self._homes):
                return meant, places
        return link, []

    def _retract(self, link: _Link, place: FactAddress, was: Was) -> bool:
        value = self._draft.value(*place)
        if not link.own and (not value.get("file") or link.target in self._stated_targets(link)):
            return False
        self._seen[link[:3]] = value["seen"]
        return self._three_way.apply(*place, None, was)

    def _make(self, link: _Link, was: Was, caveat: str) -> bool:
        source, type, target, _ = link
        key = fact_keys.link(type, target)
        seen = self._seen.get(link[:3]) or last_seen(self._draft, source, key)
        seen = seen or [self._wording(source, target), self._wording(target, source)]
        value = {"caveat": caveat, "seen": seen, "file": True}
        if None in was or link[:3] in self._seen:
            return self._draft.set(source, key, value)
        return self._three_way.apply(source, key, value, was)  # It was unlinked in the record.

    def _set_caveat(self, place: FactAddress, was: Was, caveat: str) -> bool:
        value = self._draft.value(*place)
        if not (caveat or any(was)):
            return False
        if value.get("file"):
            caveat = joined(*caveat.split("; "), *_other_ends(value["caveat"], was))
            if not any(was):
                return self._draft.set(*place, {**value, "caveat": caveat})
        return self._three_way.apply(*place, {**value, "caveat": caveat}, {h or "" for h in was})

    def _stated_targets(self, link: _Link) -> Collection[str]:
        """The targets of this type that the source's own files state."""
        draft, prefix = self._draft, f"link {link.type} "
        files = [key for key in draft.live_facts(link.source) if key.startswith(fact_keys.ORIGIN)]
        origins = filter(None, (draft.value(link.source, key) for key in files))
        named = [
            key[len(prefix) :] for o in origins for key in o["stated"] if key.startswith(prefix)
        ]
        holders = lookup.holders(draft.db, named)
        return [self._ids.get(code) or holders.get(code, code) for code in named]


def _other_ends(caveat: str, was: Was) -> list[str]:
    """The parts of a joined caveat that the file being merged did not bring."""
    parts = caveat.split("; ", maxsplit=100)
    if not any(was):
        return parts
    for cut in range(len(parts) + 1):
        for own, other in ((parts[:cut], parts[cut:]), (parts[cut:], parts[:cut])):
            if own and short("; ".join(own)) in was:
                return other
    return []
