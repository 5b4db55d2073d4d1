"""Kinds, statuses and link types. They are data, and record.toml extends or overrides them."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Literal, NamedTuple

from record.errors import RecordError, nearest

Role = Literal["needs", "argues", "attacks", "narrows", "informs"]
BEARING: tuple[Role, ...] = ("needs", "argues")
"""The roles by which one entry stands on another."""
MENTIONS = "mentions"


class Kind(NamedTuple):
    statuses: tuple[str, ...] = ("Proposed", "Active", "Deferred", "Rejected", "Superseded")
    """The first is the status of a new entry."""
    retired: tuple[str, ...] = ("Rejected", "Superseded")


class LinkType(NamedTuple):
    role: Role = "informs"
    sources: tuple[str, ...] = ()
    """The kinds that it may start from; none means any."""
    targets: tuple[str, ...] = ()
    converse: str = ""
    """The field that states the link in the target's file."""
    same_kind: bool = False
    symmetric: bool = False

    def joins(self, source: str, target: str) -> bool:
        return (
            (not self.sources or source in self.sources)
            and (not self.targets or target in self.targets)
            and (not self.same_kind or source == target)
        )

    def describe(self) -> str:
        start = " or ".join(self.sources) or "any entry"
        end = "another of its kind" if self.same_kind else " or ".join(self.targets) or "any entry"
        return f"{start} to {end}"


def _link(role: Role, sources: str, targets: str, converse: str = "") -> LinkType:
    ends = () if targets == "same" else tuple(targets.split())
    return LinkType(role, tuple(sources.split()), ends, converse, same_kind=targets == "same")


_WORK = "Active Proposed Deferred Rejected Superseded Unavailable Unfetched Retracted"
KINDS = {
    **dict.fromkeys(("THEORY", "CLAIM", "CASE", "ADR", "ARG", "TERM"), Kind()),
    "NOTE": Kind(("Read", "Skimmed", "Unread", "Superseded")),
    "LIT": Kind(tuple(_WORK.split()), retired=("Retracted",)),
    "QUESTION": Kind(("Open", "Answered", "Dissolved", "Deferred", "Superseded")),
}
LINK_TYPES = {
    "rests_on": _link("needs", "", "", "supports"),
    "grounds": _link("needs", "CLAIM ARG", "THEORY CASE LIT", "supports"),
    "uses": _link("needs", "CLAIM ARG", "TERM", "used_by"),
    "presupposes": _link("needs", "THEORY QUESTION", "same", "presupposed_by"),
    "concludes": _link("argues", "ARG", "CLAIM TERM", "argued_by"),
    "objects_to": _link("attacks", "CLAIM", "CLAIM THEORY", "objected_by"),
    "counterexample_to": _link("attacks", "CASE", "CLAIM THEORY", "countered_by"),
    "undercuts": _link("attacks", "CLAIM", "ARG", "undercut_by"),
    "narrows": _link("narrows", "", "", "narrowed_by"),
    "bounds": _link("narrows", "THEORY", "CLAIM", "bounded_by"),
    "source": _link("informs", "", "LIT"),
    "paper": _link("informs", "NOTE", "LIT"),
    "corroborates": _link("informs", "CLAIM THEORY", "CLAIM", "corroborated_by"),
    "illustrates": _link("informs", "CASE", "CLAIM", "illustrated_by"),
    "draws_on": _link("informs", "CASE TERM", "THEORY", "drawn_on_by"),
    "reported_in": _link("informs", "CASE", "LIT NOTE THEORY", "reports"),
    "extends": _link("informs", "THEORY LIT", "same", "extended_by"),
    "corrects": _link("informs", "THEORY LIT", "same", "corrected_by"),
    "refines": _link("informs", "QUESTION TERM", "same", "refined_by"),
    "answers": _link("informs", "", "QUESTION", "answered_by"),
    "bears_on": _link("informs", "", "", "bearing"),
    "variant_of": _link("informs", "CASE", "CASE", "variants"),
    "superseded_by": _link("informs", "", "", "supersedes"),
    "rivals": LinkType(same_kind=True, symmetric=True),
    "complements": LinkType(same_kind=True, symmetric=True),
    MENTIONS: LinkType(),
}
_SYNONYMS = {"requires": "rests_on", "depends_on": "rests_on"}


@lru_cache(maxsize=1024)
def spelled(name: str) -> str:
    """`Rests-on` and `rests on` are `rests_on`."""
    return "_".join(name.lower().replace("-", " ").split())


class Vocabulary:
    def __init__(self, kinds: Mapping[str, Kind], link_types: Mapping[str, LinkType]) -> None:
        self.kinds, self.link_types = kinds, link_types
        self._converses = {
            kind.converse: name for name, kind in link_types.items() if kind.converse
        }

    def of_role(self, *roles: Role) -> list[str]:
        return [name for name, link in self.link_types.items() if link.role in roles]

    def link(self, name: str) -> LinkType:
        """A type that only an imported file knows is an informing one."""
        return self.link_types.get(name) or LINK_TYPES[MENTIONS]

    def is_retired(self, kind: str, status: str) -> bool:
        return status.lower() in map(str.lower, self.kinds.get(kind, Kind()).retired)

    def first_status(self, kind: str) -> str:
        return self.kinds.get(kind, Kind()).statuses[0]

    def known_status(self, kind: str, word: str) -> str | None:
        statuses = self.kinds.get(kind, Kind()).statuses
        return next((status for status in statuses if status.lower() == word.lower()), None)

    def kind(self, word: str) -> str:
        if word.upper() not in self.kinds:
            hint = nearest(word, self.kinds)
            raise RecordError(
                f"There is no kind {word!r}. {hint} record.toml can add kinds.",
                code="unknown-kind",
                kind=word,
            )
        return word.upper()

    def status(self, kind: str, word: str) -> str:
        status = self.known_status(kind, word.strip())
        if status is None and kind in self.kinds:
            hint = nearest(word, self.kinds[kind].statuses)
            raise RecordError(
                f"A {kind} has no status {word!r}. {hint}",
                code="unknown-status",
                kind=kind,
                status=word,
            )
        return status or word.strip()

    def link_type(self, word: str) -> str:
        meaning = self.field(word, "CLAIM")
        if meaning and meaning[1]:
            raise RecordError(
                f"{word} reads backwards. Swap the codes and use {meaning[0]}.",
                code="backward-link",
                type=word,
            )
        if not meaning:
            raise RecordError(
                f"There is no link type {word!r}. {nearest(word, self.link_types)}",
                code="unknown-link-type",
                type=word,
            )
        return meaning[0]

    def field(self, key: str, kind: str) -> tuple[str, bool] | None:
        """The link type that a field in a `kind`'s file states, and whether it is the converse."""
        name = key if key in self.link_types else spelled(key)
        if name in self.link_types or name in _SYNONYMS:
            return name if name in self.link_types else _SYNONYMS[name], False
        if name == "supports":
            return "rests_on" if kind == "CLAIM" else "grounds", True
        return (self._converses[name], True) if name in self._converses else None
