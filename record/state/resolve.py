"""Turn what a person typed into an entry, a check or a run, or say what they may have meant."""

import os
from pathlib import Path

from sqlalchemy import Connection

from record.errors import NotFound, RecordError, nearest
from record.project import Project
from record.rules import fact_keys
from record.store import graph, lookup, runs
from record.store.lookup import Head
from record.support import codes
from record.support.files import Place
from record.support.text import some
from record.worker.check_ref import CheckRef


def entry(db: Connection, typed: str) -> Head:
    code = codes.parse(typed)
    found = lookup.holders(db, [code]).get(code) if code else None
    if found:
        return lookup.heads(db, [found])[found]
    if code and (gone := lookup.gone_entries(db, [code])):
        raise NotFound(
            f"{code} is missing: its file, {gone[0].path}, has gone. Restore the file to bring it"
            f" back; `record log {code}` has its history.",
            code="file-gone",
            entry=code,
            path=gone[0].path,
        )
    if code and (citing := graph.edges(db, targets=[code])):
        names = [head.code for head in lookup.heads(db, [e.source for e in citing]).values()]
        raise NotFound(
            f"{code} is missing, though {some(names) or 'the record'} cites it."
            f" Add it with `record add {codes.kind_of(code).lower()} TITLE --code {code}`."
        )
    digits = "".join(filter(str.isdecimal, typed))[:9] or "0"
    kind = "".join(filter(str.isalpha, codes.kind_of(typed))).upper()
    kinds = lookup.all_kinds(db)
    near = lookup.codes_near(db, [kind] if kind in kinds else kinds, int(digits))
    hint = nearest(
        code or f"{kind}-{int(digits):03d}",
        near,
        otherwise=f"The nearest are {', '.join(near[:3])}." if near else "The record is empty.",
    )
    raise NotFound(f"There is no entry {code or repr(typed)}. {hint}")


def end_of_link(db: Connection, typed: str) -> tuple[str, str]:
    """The id and the code of an entry, which may be a missing one that the record cites."""
    code = codes.parse(typed)
    if code and not lookup.holders(db, [code]) and lookup.is_cited(db, code):
        return code, code
    head = entry(db, typed)
    return head.id, head.code


def ref(project: Project, typed: str, *, from_root: bool = False) -> str:
    """A check's name as it is stored: its path from the project's root, then any `::function`."""
    given, name = parsed = CheckRef.parse(typed.strip())
    if not given or not typed.strip().isprintable() or str(parsed) != typed.strip():
        raise RecordError(
            f"{typed!r} names no check. Write path.py::function, or a script's path.",
            code="bad-ref",
            ref=typed,
        )
    path = project.root / given if from_root else project.locate(given)
    if not Path(os.path.realpath(path)).is_relative_to(project.root):
        raise RecordError(
            f"{given} is outside the project. Move it into {project.root}.",
            code="outside-project",
            path=given,
        )
    if name and parsed.suffix != ".py":
        raise RecordError(
            f"{given} is not a Python file, so it can be attached only whole.",
            code="bad-ref",
            ref=typed,
        )
    plain = Path(os.path.normpath(path))
    inside = plain if plain.is_relative_to(project.root) else path.resolve()
    return str(CheckRef(str(inside.relative_to(project.root)), name))


def attached_ref(project: Project, db: Connection, typed: str, to: Head | None = None) -> str:
    wanted = ref(project, typed)
    found = graph.attached(db, to=[to.id]) if to else graph.attached(db)
    refs = {each.ref for each in found if to is None or each.entry == to.id}
    if wanted not in refs:
        hint = nearest(wanted, refs, otherwise="`record report --by check --all` lists the checks.")
        raise NotFound(f"{wanted} is not attached to {to.code if to else 'any entry'}. {hint}")
    return wanted


def run(db: Connection, typed: str) -> str:
    found = runs.starting_with(db, typed.strip().lower()) if len(typed) >= 4 else []
    if len(found) != 1:
        trouble = "Several runs start with" if found else "There is no run"
        raise NotFound(f"{trouble} {typed!r}. `record runs` lists them.")
    return found[0]


def code_of(db: Connection, id: str) -> str:
    head = lookup.heads(db, [id]).get(id)
    return head.code if head else lookup.resolve_ids(db, [id])[id]


def completions(project: Project, start: str) -> list[tuple[str, str]]:
    """The codes that start like this, each with its title."""
    with project.reading() as db:
        return lookup.codes_starting(db, start)


def field_name(db: Connection, key: str) -> str:
    """A fact's key as people read it, with a code in place of an id."""
    if not key.startswith(fact_keys.LINK):
        return key
    start, _, cited = key.rpartition(" ")
    target = lookup.resolve_ids(db, [cited])[cited]
    head = lookup.heads(db, [target]).get(target)
    return f"{start} {head.code if head else cited}"


def file_name(project: Project, path: Place) -> str:
    """A typed path, as runs name it: relative to the project's root if it lies inside."""
    full = os.path.normpath(project.locate(os.fspath(path)))
    return os.path.relpath(full, project.root) if full.startswith(f"{project.root}/") else full
