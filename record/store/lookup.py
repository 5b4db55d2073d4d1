"""Find entries by code, id or property."""

import hashlib
from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, exists, func, select

from record.rules.subjects import SHIFTS
from record.store.database import among
from record.store.schema import aliases, checked, entries, facts, gone, links, origins, runs
from record.support import codes

_STAND_IN = "-tmpdup"


class Head(NamedTuple):
    """An entry without its long texts."""

    id: str
    code: str
    kind: str
    status: str
    wordings: str
    conflicts: str
    no_check: str
    title: str


def heads(db: Connection, ids: Collection[str] | None = None) -> dict[str, Head]:
    """In the order of their codes."""
    query = select(*entries.c[Head._fields])
    if ids is not None:
        query = query.where(among(entries.c.id, ids))
    rows = db.execute(query.order_by(*_BY_CODE)).all()
    return {row[0]: Head._make(row) for row in rows}


_BY_CODE = (entries.c.kind, entries.c.number, entries.c.code)


def holders(db: Connection, wanted: Collection[str]) -> dict[str, str]:
    """The entry that each code leads to: the one that has it, else one that had it."""
    once = select(aliases.c.code, aliases.c.entry).where(among(aliases.c.code, wanted))
    now = select(entries.c.code, entries.c.id).where(among(entries.c.code, wanted))
    queries = (once.order_by(aliases.c.entry.desc()), now.order_by(entries.c.id.desc()))
    return {code: entry for query in queries for code, entry in db.execute(query)}


def all_holders(db: Connection, wanted: Collection[str]) -> set[str]:
    now = select(entries.c.id).where(among(entries.c.code, wanted))
    return set(db.scalars(now.union(select(aliases.c.entry).where(among(aliases.c.code, wanted)))))


def resolve_ids(db: Connection, ids: Collection[str]) -> dict[str, str]:
    """Where each stored reference leads. One to an entry that is not here goes by that one's code.

    It leads to whoever holds that code now, or else to the code itself, as to a missing entry.
    """
    real = set(db.scalars(select(entries.c.id).where(among(entries.c.id, ids))))
    others = {id: id.partition("+")[0] for id in ids if id not in real}
    if not others:
        return {id: id for id in ids}
    query = select(gone.c.entry, gone.c.code).where(among(gone.c.entry, others))
    others.update({id: code for id, code in db.execute(query)})
    found = holders(db, set(others.values()))
    return {id: found.get(others[id], others[id]) if id in others else id for id in ids}


def gone_entries(db: Connection, codes: Collection[str] | None = None) -> list[Any]:
    """The entries whose followed file has gone, as (id, code, path)."""
    query = select(gone) if codes is None else select(gone).where(among(gone.c.code, codes))
    return list(db.execute(query).all())


def all_ids(db: Connection) -> set[str]:
    """Those of gone entries too."""
    return set(db.scalars(select(entries.c.id).union(select(gone.c.entry))))


def is_id(db: Connection, id: str) -> bool:
    return bool(
        db.scalar(select(exists().where(entries.c.id == id) | exists().where(gone.c.entry == id)))
    )


def former_codes(db: Connection, entry: str) -> set[str]:
    return set(db.scalars(select(aliases.c.code).where(aliases.c.entry == entry)))


def stand_in(entry: str, code: str) -> str:
    """A temporary code for an entry, for as long as its file has the code of another."""
    return f"{codes.kind_of(code)}{_STAND_IN}{hashlib.sha256(entry.encode()).hexdigest()[:6]}"


def is_stand_in(code: str) -> bool:
    return _STAND_IN in code


def filed_codes(db: Connection, ids: Collection[str]) -> dict[str, str]:
    """Each entry's code as its file gives it: for a stand-in, the one that it stands in for."""
    queries = (
        select(gone.c.entry, gone.c.code).where(among(gone.c.entry, ids)),
        select(entries.c.id, entries.c.code).where(among(entries.c.id, ids)),
    )
    found = {id: code for query in queries for id, code in db.execute(query)}
    if waiting := [id for id, code in found.items() if is_stand_in(code)]:
        lost = select(aliases.c.entry, aliases.c.code).where(aliases.c.collided == 1)
        found.update(
            {id: code for id, code in db.execute(lost.where(among(aliases.c.entry, waiting)))}
        )
    return found


def rivals(db: Connection) -> set[str]:
    """The entries, gone or not, that share a code or have lost it to one another."""
    lost = db.execute(select(aliases.c.code, aliases.c.entry).where(aliases.c.collided == 1)).all()
    absent = gone_entries(db)
    held = holders(db, {*(code for code, _ in lost), *(code for _, code, _ in absent)})
    return {
        *(entry for entry, _, _ in collisions(db)),
        *(entry for code, loser in lost for entry in (loser, held[code])),
        *(entry for entry, code, _ in absent if code in held),
    }


def with_several_files(db: Connection) -> list[Any]:
    """Each (entry, path) of the entries that have more than one file, counting gone ones."""
    files = select(*origins.c["entry", "path"]).union_all(select(*gone.c["entry", "path"])).cte()
    several = select(files.c.entry).group_by(files.c.entry).having(func.count() > 1)
    return list(db.execute(select(files).where(files.c.entry.in_(several))).all())


def files_of_kind(db: Connection, kind: str) -> list[tuple[str, str]]:
    """The code and path of each imported file of a kind, highest number first."""
    query = select(entries.c.code, origins.c.path).join(origins, origins.c.entry == entries.c.id)
    query = query.where(entries.c.kind == kind).order_by(entries.c.number.desc(), origins.c.path)
    return [tuple(row) for row in db.execute(query)]


def is_cited(db: Connection, code: str) -> bool:
    return bool(
        db.scalar(select(exists().where((links.c.target == code) | (links.c.source == code))))
    )


def free_code(db: Connection, kind: str, taken: Collection[str] = ()) -> str:
    """The next code that no entry has or had, and that nothing cites."""
    number = db.scalar(select(func.max(entries.c.number)).where(entries.c.kind == kind)) or 0
    while True:
        number += 1
        code = codes.spell(kind, number)
        is_held = holders(db, [code]) or gone_entries(db, [code])
        if code not in taken and not is_held and not is_cited(db, code):
            return code


def kinds_among(db: Connection, candidates: Collection[str]) -> set[str]:
    """Those of the candidates that some entry is of."""
    return {k for k in candidates if db.scalar(select(exists().where(entries.c.kind == k)))}


def all_kinds(db: Connection) -> set[str]:
    return set(db.scalars(select(entries.c.kind).distinct()))


def codes_near(db: Connection, kinds: Collection[str], number: int) -> list[str]:
    query = select(entries.c.code).where(among(entries.c.kind, kinds))
    distance = func.abs(func.coalesce(entries.c.number, 0) - number)
    return list(db.scalars(query.order_by(distance).limit(300)))


def codes_starting(db: Connection, prefix: str) -> list[tuple[str, str]]:
    query = select(entries.c.code, entries.c.title).order_by(*_BY_CODE).limit(500)
    return [tuple(row) for row in db.execute(query.where(entries.c.code.istartswith(prefix)))]


def filters(kind: str | None, status: str | None, tag: str | None) -> list[ColumnElement[bool]]:
    found: list[ColumnElement[bool]] = []
    if kind:
        found.append(entries.c.kind == kind)
    if status:
        found.append(func.lower(entries.c.status) == func.lower(status))
    if tag:
        each = func.json_each(entries.c.tags).table_valued("value")
        found.append(exists().select_from(each).where(func.lower(each.c.value) == func.lower(tag)))
    return found


def matching(
    db: Connection, conditions: Collection[ColumnElement[bool]], ids: Collection[str] | None = None
) -> list[str]:
    query = select(entries.c.id).where(*conditions).order_by(*_BY_CODE)
    return list(db.scalars(query if ids is None else query.where(among(entries.c.id, ids))).all())


def statuses(db: Connection) -> set[str]:
    return set(db.scalars(select(entries.c.status).distinct()))


def collisions(db: Connection) -> list[Any]:
    """The entries that share a code with another, as (id, code, born)."""
    shared = select(entries.c.code).group_by(entries.c.code).having(func.count() > 1)
    return list(
        db.execute(select(*entries.c["id", "code", "born"]).where(entries.c.code.in_(shared)))
    )


def once_collided(db: Connection) -> list[tuple[str, str]]:
    """Each code that two entries once had, and the code that one of them has now."""
    query = select(aliases.c.code, entries.c.code).join(entries, entries.c.id == aliases.c.entry)
    return [tuple(row) for row in db.execute(query.where(aliases.c.collided == 1))]


def imported_files(
    db: Connection, ids: Collection[str] | None = None, *, paths: Collection[str] | None = None
) -> list[Any]:
    """Imported files as (entry, path, the digests that it was last read with)."""
    query = select(origins) if ids is None else select(origins).where(among(origins.c.entry, ids))
    query = query.order_by(origins.c.entry, origins.c.path)
    return list(
        db.execute(query if paths is None else query.where(among(origins.c.path, paths))).all()
    )


def in_review(db: Connection, review: str) -> set[str]:
    """The entries whose checks a review ran, or whose standing it found changed."""
    ran = select(checked.c.entry).join(runs, runs.c.fact == checked.c.run)
    moved = select(facts.c.subject).where(facts.c.subject.between(SHIFTS, SHIFTS + "~"))
    subjects = db.scalars(moved.where(facts.c.key == review))
    shifted = {subject.removeprefix(SHIFTS) for subject in subjects}
    return shifted.union(db.scalars(ran.where(runs.c.review == review)))


def in_conflict(db: Connection) -> list[str]:
    return list(
        db.scalars(select(entries.c.code).where(entries.c.conflicts != "").order_by(*_BY_CODE))
    )
